"""Each raw column, binned once, with the shapes that its effect may take."""

from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.columns import tells_case
from logitflow.data.variety import variety_of
from logitflow.terms.axes import Axis, Knots, Levels
from logitflow.terms.base import Inputs
from logitflow.terms.learning.sample import Sample

NODES = 32  # the most knots of a number, and levels of a category in a pair or box
TAIL = 0.005  # the share at each end of a number beyond which its curve is flat
DECIMALS = 6  # of a shape, whose size is about 1: enough, and model.json stays short


@dataclass(frozen=True)
class Feature:
    axis: Axis
    nodes: Array  # each row's nearest
    mass: Array  # each node's share of the rows
    shapes: Array  # nodes x shapes: the principal components of its prior, the broadest first
    line: Array | None = None  # for a number with more than two values

    @property
    def name(self) -> str:
        return self.axis.column


def standardised(values: Array, mass: Array) -> Array:
    """Over the nodes that hold rows."""
    centred = values - mass @ values / mass.sum()
    return (centred / np.sqrt(mass @ centred**2 / mass.sum())).round(DECIMALS)


def _components(covariance: Array, mass: Array) -> Array:
    """Each has a mean of 0 over the rows, and the first a variance of 1."""
    centring = np.eye(len(mass)) - mass
    centred, roots = centring @ covariance @ centring.T, np.sqrt(mass)
    sizes, vectors = np.linalg.eigh(roots[:, None] * centred * roots)
    if not sizes[-1] > 1e-12:
        return np.empty((len(mass), 0))
    kept = np.flatnonzero(sizes > 1e-9 * sizes[-1])[::-1]
    shapes = centred @ (roots[:, None] * vectors[:, kept]) / np.sqrt(sizes[kept] * sizes[-1])
    shapes[mass == 0] = 0.0
    return shapes.round(DECIMALS)


def _knots(values: Array, weights: Array) -> Array:
    """Every value, or else quantiles."""
    if not len(values):
        return np.zeros(1)
    if (variety := variety_of(values)) != "many":
        return np.array([values.min(), values.max()][: 1 if variety == "constant" else 2])
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= NODES:
        return distinct
    shares = np.bincount(places, weights).cumsum() / weights.sum()
    # A value that many rows share, as 0 often is, must leave knots for the others.
    sizes = np.diff(shares, prepend=0.0).clip(max=2 / NODES)
    ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
    first, last = np.searchsorted(shares, [TAIL, 1 - TAIL])
    first, last = (first, last) if first < last else (0, len(distinct) - 1)
    wanted = np.linspace(ranks[first], ranks[last], NODES)
    return distinct[np.unique(np.searchsorted(ranks, wanted))]


def number_feature(name: str, sample: Sample) -> Feature:
    values = sample.inputs.contiguous(name)
    known = ~np.isnan(values)
    knots = _knots(values[known], sample.weights[known]) + 0.0
    axis = Knots(name, knots.tolist())
    nodes = axis.nodes(sample.inputs)
    mass = np.bincount(nodes, sample.weights, axis.size) / sample.weights.sum()
    if len(knots) <= 2:  # just as a category
        return Feature(axis, nodes, mass, _components(np.eye(axis.size), mass))
    # Brownian motion along the ranks: near values have near effects, in any unit. Half of the
    # distance between two knots is the same for all, so that rare values can differ too.
    shares = mass[:-1] / mass[:-1].sum()
    mix = 0.5
    times = mix * (shares.cumsum() - shares / 2) + (1 - mix) * np.linspace(0, 1, len(knots))
    centring = np.eye(len(knots)) - shares
    covariance = np.zeros((axis.size, axis.size))
    covariance[:-1, :-1] = centring @ np.minimum.outer(times, times) @ centring.T
    covariance[-1, -1] = covariance.diagonal().max()
    scaled = knots / np.abs(knots).max()
    ends = scaled[np.searchsorted(shares.cumsum(), [TAIL, 1 - TAIL])]
    line = standardised(scaled.clip(*ends) if ends[0] < ends[1] else scaled, shares)
    return Feature(axis, nodes, mass, _components(covariance, mass), np.r_[line, 0.0])


def seen_levels(name: str, inputs: Inputs, weights: Array | None) -> Levels:
    codes, levels = inputs.category(name)
    seen = [levels[code] for code in np.flatnonzero(np.bincount(codes, weights)).tolist()]
    return Levels(name, seen, tells_case(levels))


def category_feature(name: str, sample: Sample) -> Feature:
    """Its commonest levels, with the others as one."""
    codes, levels = sample.inputs.category(name)
    totals = np.bincount(codes, sample.weights)
    commonest = np.sort(np.argsort(-totals, kind="stable")[:NODES])
    axis = Levels(name, [levels[code] for code in commonest if totals[code]], tells_case(levels))
    nodes = axis.nodes(sample.inputs)
    mass = np.bincount(nodes, sample.weights, axis.size) / sample.weights.sum()
    return Feature(axis, nodes, mass, _components(np.eye(axis.size), mass))
