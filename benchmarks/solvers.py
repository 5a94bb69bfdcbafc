"""Time `fit` and `fit_path` beside their peers, each at its loosest sufficient tolerance."""

import math
import multiprocessing
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from statistics import geometric_mean

import numpy as np

from logitflow import fit, fit_path
from logitflow.core.arrays import Array
from measure import heading, row
from peers import KEEP_A_MATRIX, OURS, PEERS, QUASI_NEWTON, SPARSE_PEERS, Entrant, Matrix
from shapes import OTHER_SHAPES, PUBLIC_SHAPES, SHAPES, Data
from sparse_shapes import OTHER_SPARSE_SHAPES, SPARSE_SHAPES, Forms

ACCURACY = 1e-9
PATH = np.logspace(3, -3, 20).tolist()
TOLERANCES = [10.0**-exponent for exponent in range(1, 13)]
REPEAT_SECONDS = 1.0
PATIENCE = 20  # times what bfgs takes
LONGEST = 20  # seconds
MOST_MATRIX_TERMS = 10_000
TASKS = {"λ = 1": [1.0], "λ = 0": [0.0], "20 λ": PATH}


def cost(theta: Array, forms: Forms, lam: float) -> float:
    X, y = forms.matrix, forms.y
    margins = (2 * y - 1) * (X @ theta[1:] + theta[0])
    return float(np.logaddexp(0, -margins).sum() + lam / 2 * theta[1:] @ theta[1:]) / len(y)


def _measure(
    entrant: Entrant, X: Matrix, forms: Forms, optima: dict[float, float], pipe: Connection
) -> None:
    """Send the time of every call, with whether the call was accurate enough."""
    warnings.simplefilter("ignore")

    def call(tolerance: float) -> tuple[float, list[Array]]:
        start = time.perf_counter()
        thetas = entrant(X, forms.y, list(optima), tolerance)
        return time.perf_counter() - start, thetas

    for tolerance in TOLERANCES:
        seconds, thetas = call(tolerance)
        pairs = zip(thetas, optima.items(), strict=True)
        accurate = all(cost(theta, forms, lam) - best <= ACCURACY for theta, (lam, best) in pairs)
        pipe.send((seconds, accurate))
        if accurate:
            time.sleep(0.2)  # BLAS threads spin for a while after the check above
            for _ in range(min(200, int(REPEAT_SECONDS / seconds))):
                pipe.send((call(tolerance)[0], True))
            break
    pipe.send(None)


def best_time(
    entrant: Entrant, X: Matrix, forms: Forms, optima: dict[float, float], patience: float
) -> float:
    """Infinity if a call outlasts `patience`, or no tolerance is enough."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_measure, args=(entrant, X, forms, optima, theirs))
    process.start()
    theirs.close()
    best = math.inf
    while ours.poll(patience) and (message := ours.recv()):
        if message[1]:
            best = min(best, message[0])
    process.kill()
    process.join()
    return best


def race(forms: Forms, lams: Sequence[float], peers: Mapping[str, Entrant]) -> dict[str, float]:
    optima = {
        each.lam: cost(each.theta, forms, each.lam) for each in fit_path(forms.ours, forms.y, lams)
    }
    ours = {name: best_time(each, forms.ours, forms, optima, 600) for name, each in OURS.items()}
    times: dict[str, float] = {}
    for name, entrant in peers.items():
        too_wide = name in KEEP_A_MATRIX and forms.matrix.shape[1] > MOST_MATRIX_TERMS
        if too_wide or (name == "statsmodels" and lams != [0.0]):
            continue
        # A peer is given up once it has lost to the others of its kind.
        rivals = [t for n, t in times.items() if name not in QUASI_NEWTON or n in QUASI_NEWTON]
        patience = 2 + min([1.5 * t for t in rivals] + [PATIENCE * ours["bfgs"], LONGEST])
        X = forms.frame if name.startswith("glum") and forms.frame is not None else forms.matrix
        times[name] = best_time(entrant, X, forms, optima, patience)
    return ours | times


def _has_one_optimum_at_0(forms: Forms) -> bool:
    rows, terms = forms.matrix.shape
    if terms >= min(rows, MOST_MATRIX_TERMS):
        return False
    result = fit(forms.ours, forms.y)
    return result.status == "converged" and not result.redundant_terms  # which the peers fail on


def table(
    title: str, shapes: Mapping[str, Callable[[], Data | Forms]], peers: Mapping[str, Entrant]
) -> None:
    columns = ("newton", "fastest peer", "ratio", "bfgs", "quasi-Newton peer", "ratio")
    heading(title, "shape", "task", *columns)
    ratios: dict[str, list[float]] = {}
    for shape, make in shapes.items():
        data = make()
        forms = data if isinstance(data, Forms) else Forms(data[0], data[0], None, data[1])
        for task, lams in TASKS.items():
            if lams == [0.0] and not _has_one_optimum_at_0(forms):
                continue
            times, cells = race(forms, lams, peers), [shape, task]
            for solver, rivals in (("newton", peers), ("bfgs", QUASI_NEWTON)):
                peer = min(rivals, key=lambda name: times.get(name, math.inf))
                ratio = times.get(peer, math.inf) / times[solver]
                result = f"{ratio * times[solver] * 1e3:,.2f} ms {peer} | {ratio:.1f}×"
                cells.append(f"{times[solver] * 1e3:,.2f} ms")
                cells.append(result if ratio < math.inf else "none in time | –")
                if ratio < math.inf:
                    kind = "a path" if len(lams) > 1 else "one fit"
                    ratios.setdefault(f"`{solver}`, {kind}", []).append(ratio)
            row(*cells)
    means = (f"{kind}: {geometric_mean(values):.1f}×" for kind, values in ratios.items())
    print(f"\nGeometric means: {'; '.join(means)}.")


def main(*words: str) -> None:
    """With arguments, run only the shapes whose name contains one of them."""
    tables: list[tuple[str, Mapping[str, Callable[[], Data | Forms]], dict[str, Entrant]]] = [
        ("Main shapes", SHAPES, PEERS),
        ("Other shapes", OTHER_SHAPES, PEERS),
        ("Public tables", PUBLIC_SHAPES, PEERS),
        ("Categories and sparse columns", SPARSE_SHAPES, SPARSE_PEERS),
        ("Other such shapes", OTHER_SPARSE_SHAPES, SPARSE_PEERS),
    ]
    for title, shapes, peers in tables:
        chosen = {name: shapes[name] for name in shapes if any(w in name for w in words or [""])}
        if chosen:
            table(title, chosen, peers)
