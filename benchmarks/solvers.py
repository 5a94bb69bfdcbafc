"""Time `fit` and `fit_path` beside their peers, each at its loosest sufficient tolerance."""

import math
import multiprocessing
import sys
import time
import warnings
from collections.abc import Sequence
from multiprocessing.connection import Connection
from statistics import geometric_mean

import numpy as np

from logitflow import fit, fit_path
from logitflow.core.arrays import Array
from measure import heading, row
from peers import OURS, PEERS, QUASI_NEWTON, Entrant
from shapes import OTHER_SHAPES, SHAPES

ACCURACY = 1e-9
PATH = np.logspace(3, -3, 20).tolist()
TOLERANCES = [10.0**-exponent for exponent in range(1, 13)]
TASKS = {"λ = 1": [1.0], "λ = 0": [0.0], "20 λ": PATH}


def cost(theta: Array, X: Array, y: Array, lam: float) -> float:
    margins = (2 * y - 1) * (X @ theta[1:] + theta[0])
    return float(np.logaddexp(0, -margins).sum() + lam / 2 * theta[1:] @ theta[1:]) / len(y)


def _measure(
    entrant: Entrant, X: Array, y: Array, optima: dict[float, float], pipe: Connection
) -> None:
    """Send the time of every call, with whether the call was accurate enough."""
    warnings.simplefilter("ignore")

    def call(tolerance: float) -> tuple[float, list[Array]]:
        start = time.perf_counter()
        thetas = entrant(X, y, list(optima), tolerance)
        return time.perf_counter() - start, thetas

    for tolerance in TOLERANCES:
        seconds, thetas = call(tolerance)
        pairs = zip(thetas, optima.items(), strict=True)
        accurate = all(cost(theta, X, y, lam) - best <= ACCURACY for theta, (lam, best) in pairs)
        pipe.send((seconds, accurate))
        if accurate:
            time.sleep(0.2)  # BLAS threads spin for a while after the check above
            for _ in range(min(200, int(1.5 / seconds))):
                pipe.send((call(tolerance)[0], True))
            break
    pipe.send(None)


def best_time(
    entrant: Entrant, X: Array, y: Array, optima: dict[float, float], patience: float
) -> float:
    """Infinity if a call outlasts `patience`, or no tolerance is enough."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_measure, args=(entrant, X, y, optima, theirs))
    process.start()
    theirs.close()
    best = math.inf
    while ours.poll(patience) and (message := ours.recv()):
        if message[1]:
            best = min(best, message[0])
    process.kill()
    process.join()
    return best


def race(X: Array, y: Array, lams: Sequence[float]) -> dict[str, float]:
    optima = {each.lam: cost(each.theta, X, y, each.lam) for each in fit_path(X, y, lams)}
    times = {name: best_time(entrant, X, y, optima, 600) for name, entrant in OURS.items()}
    peers: dict[str, float] = {}
    for name, entrant in PEERS.items():
        dense = name not in QUASI_NEWTON or name == "SciPy BFGS"
        if (name == "statsmodels" and lams != [0.0]) or (dense and X.shape[1] > 10_000):
            continue
        # A peer is given up once it has lost to the others of its kind.
        rivals = [t for n, t in peers.items() if name not in QUASI_NEWTON or n in QUASI_NEWTON]
        patience = 2 + min([1.5 * t for t in rivals] + [60 * times["bfgs"]])
        peers[name] = best_time(entrant, X, y, optima, patience)
    return times | peers


def main(words: Sequence[str] = ()) -> None:
    """With arguments, run only the shapes whose name contains one of them."""
    for title, shapes in (("Main shapes", SHAPES), ("Other shapes", OTHER_SHAPES)):
        heading(
            title,
            "shape",
            "task",
            "newton",
            "fastest peer",
            "ratio",
            "bfgs",
            "quasi-Newton peer",
            "ratio",
        )
        ratios: dict[str, list[float]] = {"one fit": [], "the path": []}
        for shape, make in shapes.items():
            if words and not any(word in shape for word in words):
                continue
            X, y = make()
            for task, lams in TASKS.items():
                if lams == [0.0] and (X.shape[1] >= len(X) or fit(X, y).status != "converged"):
                    continue
                times = race(X, y, lams)
                cells = [shape, task]
                for solver, rivals in (("newton", PEERS), ("bfgs", QUASI_NEWTON)):
                    peer = min(rivals, key=lambda name: times.get(name, math.inf))
                    ratio = times[peer] / times[solver]
                    result = f"{times[peer] * 1e3:,.2f} ms {peer} | {ratio:.1f}×"
                    cells.append(f"{times[solver] * 1e3:,.2f} ms")
                    cells.append(result if ratio < math.inf else "none in time | –")
                    if solver == "newton" and ratio < math.inf:
                        ratios["the path" if len(lams) > 1 else "one fit"].append(ratio)
                row(*cells)
        for task, values in ratios.items():
            if values:
                print(
                    f"\nGeometric mean of newton's ratios for {task}: {geometric_mean(values):.1f}×"
                )


if __name__ == "__main__":
    main(sys.argv[1:])
