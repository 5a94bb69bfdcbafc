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
TAIL = 0.01  # the share at each end of a number beyond which its curve is flat
# Unless the label changes in a tail: by this odds ratio, with this G statistic (five sigma).
TELLING_ODDS, TELLING_G = 10.0, 25.0
FAR_TAIL = 0.001  # then this takes its place
# The most that a line and a shape may span. Were all given a variance of 1, a column that is
# nearly constant would be expected to have huge effects at its rare values.
LINE_SPAN, SHAPE_SPAN = 4.0, 2.5
DECIMALS = 6  # of a shape, whose size is about 1: enough, and model.json stays short


@dataclass(frozen=True)
class Feature:
    axis: Axis
    nodes: Array  # each row's nearest
    places: tuple[Array, Array | None]  # in its own term: between two knots, or among all levels
    mass: Array  # each node's share of the rows
    shapes: Array  # nodes x shapes: the principal components of its prior, the broadest first
    line: Array | None = None  # for a number with more than two values

    @property
    def name(self) -> str:
        return self.axis.column


def _line(knots: Array, shares: Array) -> Array:
    """The knots themselves, without the tails, standardised."""
    values = knots / np.abs(knots).max()
    ends = values[np.searchsorted(shares.cumsum(), [TAIL, 1 - TAIL])]
    values = values.clip(*ends) if ends[0] < ends[1] else values
    centred = (values - shares @ values) / np.ptp(values)
    return (centred / max(np.sqrt(shares @ centred**2), 1 / LINE_SPAN)).round(DECIMALS)


def _components(covariance: Array, mass: Array) -> Array:
    """Each has a mean of 0 over the rows, and the first a variance of up to 1."""
    centring = np.eye(len(mass)) - mass
    centred, roots = centring @ covariance @ centring.T, np.sqrt(mass)
    sizes, vectors = np.linalg.eigh(roots[:, None] * centred * roots)
    if not sizes[-1] > 1e-12:
        return np.empty((len(mass), 0))
    kept = np.flatnonzero(sizes > 1e-9 * sizes[-1])[::-1]
    shapes = centred @ (roots[:, None] * vectors[:, kept]) / np.sqrt(sizes[kept] * sizes[-1])
    shapes[mass == 0] = 0.0
    return (shapes * min(1, SHAPE_SPAN / np.ptp(shapes[:, 0]))).round(DECIMALS)


def _tail(classes: Array) -> float:
    """`classes` is 2 x values, from one end inwards: the weight of each class. The tail's label
    is set against that of the next rows, so that a steady trend does not count."""
    passed = classes.cumsum(axis=1)
    shares = passed.sum(axis=0) / passed[:, -1].sum()
    edge, beyond = np.searchsorted(shares, [TAIL, 3 * TAIL])
    if not edge:
        return TAIL
    cells = np.array([passed[:, edge - 1], passed[:, beyond] - passed[:, edge - 1]]) + 0.5
    odds, expected = cells[:, 0] / cells[:, 1], np.outer(cells.sum(1), cells.sum(0)) / cells.sum()
    is_sure = 2 * (cells * np.log(cells / expected)).sum() > TELLING_G
    return FAR_TAIL if is_sure and odds.max() > TELLING_ODDS * odds.min() else TAIL


def place_knots(name: str, sample: Sample, most: int) -> Array:
    """Every value, or else quantiles."""
    values = sample.inputs.contiguous(name)
    known = ~np.isnan(values)
    values, weights = values[known] + 0.0, sample.weights[known]
    if not len(values):
        return np.zeros(1)
    if (variety := variety_of(values)) != "many":
        return np.array([values.min(), values.max()][: 1 if variety == "constant" else 2])
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= most:
        return distinct
    shares = np.bincount(places, weights).cumsum() / weights.sum()
    # A value that many rows share, as 0 often is, must leave knots for the others.
    sizes = np.diff(shares, prepend=0.0).clip(max=2 / most)
    ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
    classes = np.bincount(2 * places + sample.positive[known], weights, 2 * len(distinct))
    classes = classes.reshape(-1, 2).T
    first, last = np.searchsorted(shares, [_tail(classes), 1 - _tail(classes[:, ::-1])])
    first, last = (first, last) if first < last else (0, len(distinct) - 1)
    wanted = np.linspace(ranks[first], ranks[last], most)
    return distinct[np.unique(np.searchsorted(ranks, wanted))]


def number_feature(name: str, sample: Sample) -> Feature:
    knots = place_knots(name, sample, NODES)
    axis = Knots(name, knots.tolist())
    nodes, places = axis.nodes(sample.inputs), axis.between(sample.inputs.contiguous(axis.column))
    mass = np.bincount(nodes, sample.weights, axis.size) / sample.weights.sum()
    if len(knots) <= 2:  # just as a category
        return Feature(axis, nodes, places, mass, _components(np.eye(axis.size), mass))
    # Brownian motion along the ranks: near values have near effects, in any unit. Half of the
    # distance between two knots is the same for all, so that rare values can differ too.
    shares = mass[:-1] / mass[:-1].sum()
    times = (shares.cumsum() - shares / 2 + np.linspace(0, 1, len(knots))) / 2
    centring = np.eye(len(knots)) - shares
    covariance = np.zeros((axis.size, axis.size))
    covariance[:-1, :-1] = centring @ np.minimum.outer(times, times) @ centring.T
    covariance[-1, -1] = covariance.diagonal().max()
    line = np.r_[_line(knots, shares), 0.0]
    return Feature(axis, nodes, places, mass, _components(covariance, mass), line)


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
    places = (totals > 0).cumsum()[codes] - 1, None
    return Feature(axis, nodes, places, mass, _components(np.eye(axis.size), mass))
