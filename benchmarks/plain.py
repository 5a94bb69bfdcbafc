"""The yardstick: one plain pandas, scikit-learn and Matplotlib script for a two-column project.

It draws the pipeline's figures at the same sizes, but does less: no report, checks or provenance,
and two-point cost curves, since scikit-learn keeps no trace. Usage: plain.py FOLDER [SOLVER ...]
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import PolynomialFeatures

# The loosest that end within 1e-9 of the optimal cost on the million-row problem.
TOLERANCES = {"newton-cholesky": 1e-5, "lbfgs": 1e-8}


@contextmanager
def figure(path: Path, size: tuple[float, float], *grid: int) -> Iterator[Any]:
    canvas = Figure(size)
    canvas.suptitle(path.stem)
    yield canvas.subplots(*grid)
    canvas.savefig(path, dpi=150)


def read(folder: Path, spec: dict[str, Any]) -> tuple[Any, Any]:
    if "label_file" in spec:
        return np.loadtxt(folder / spec["path"]), np.loadtxt(folder / spec["label_file"]["path"])
    table = pd.read_csv(folder / spec["path"], names=spec.get("columns")).to_numpy()
    return table[:, :2], table[:, 2]


def scatter(axes: Any, raw: Any, y: Any) -> None:
    step = len(y) // 1500 + 1
    for label, marker in ((1, "+"), (0, "o")):
        axes.scatter(*raw[::step][y[::step] == label].T, marker=marker, label=str(label))
    axes.set(xlabel="x1", ylabel="x2")


def boundary(axes: Any, raw: Any, y: Any, poly: Any, models: list[Any]) -> Any:
    grid = np.meshgrid(*(np.linspace(column.min(), column.max(), 160) for column in raw.T))
    points = poly.transform(np.column_stack([each.ravel() for each in grid]))
    surfaces = [model.predict_proba(points)[:, 1].reshape(160, 160) for model in models]
    shading = axes.contourf(*grid, surfaces[0], np.linspace(0, 1, 11))
    for surface in surfaces:
        axes.contour(*grid, surface, [0.5])
    scatter(axes, raw, y)
    return shading


def scores(y: Any, probability: Any, prefix: str) -> dict[str, float]:
    return {
        f"{prefix}_accuracy": float(np.mean((probability >= 0.5) == y)),
        f"{prefix}_log_loss": metrics.log_loss(y, probability),
        f"{prefix}_auc": metrics.roc_auc_score(y, probability),
    }


def diagnostics(path: Path, y: Any, probability: Any) -> None:
    curves = [
        metrics.roc_curve(y, probability)[:2],
        metrics.precision_recall_curve(y, probability)[1::-1],
        calibration_curve(y, probability, n_bins=10, strategy="quantile")[::-1],
    ]
    with figure(path, (9.3, 3.6), 1, 3) as panels:
        for axes, curve in zip(panels, curves, strict=True):
            axes.plot(*curve)
            axes.set(xlabel="x", ylabel="y", title="curve")


def sweep(
    folder: Path, name: str, config: dict[str, Any], solvers: list[str]
) -> list[dict[str, Any]]:
    spec, out = config["datasets"][name], folder / "plain" / name
    out.mkdir(parents=True, exist_ok=True)
    raw, y = read(folder, spec)
    poly = PolynomialFeatures(spec.get("degree", 1), include_bias=False)
    X = poly.fit_transform(raw)
    with figure(out / "data.png", (6.4, 4.8)) as axes:
        scatter(axes, raw, y)
        axes.legend()
    rows, leaders = [], []
    for lam in config["lambdas"]:
        settings = {"C": 1 / lam if lam else np.inf, "max_iter": 10_000}
        models = [
            LogisticRegression(solver=each, tol=TOLERANCES[each], **settings).fit(X, y)
            for each in solvers
        ]
        leaders.append(models[0])
        held_out = {}
        if config.get("folds", 5):
            folds = StratifiedKFold(5, shuffle=True, random_state=0)
            probability = cross_val_predict(models[0], X, y, cv=folds, method="predict_proba")[:, 1]
            held_out = scores(y, probability, "cv")
            diagnostics(out / f"diagnostics_{lam}.png", y, probability)
        for model in models:
            probability = model.predict_proba(X)[:, 1]
            row = scores(y, probability, "train") | held_out
            cost = row["train_log_loss"] + lam / (2 * len(y)) * (model.coef_**2).sum()
            rows.append(
                {"dataset": name, "lambda": lam, "solver": model.solver, "cost": cost} | row
            )
            (out / f"model_{lam}_{model.solver}.json").write_text(json.dumps(model.coef_.tolist()))
            if config.get("exports", True):
                pd.DataFrame({"y": y, "p": probability}).to_csv(out / f"{lam}_{model.solver}.csv")
        with figure(out / f"boundary_{lam}.png", (6.4, 4.8)) as axes:
            axes.figure.colorbar(boundary(axes, raw, y, poly, models))
            axes.legend(loc="upper right")
        with figure(out / f"convergence_{lam}.png", (8, 3.8), 1, 2) as panels:
            for axes in panels:
                for model in models:
                    axes.plot([0, model.n_iter_[0]], [np.log(2), cost], "o-", label=model.solver)
                axes.set(xlabel="Iteration", ylabel="Cost")
            axes.legend(loc="upper right")

    with figure(out / "lambda_panel.png", (6.55, 6.6), 2, 2) as panels:
        for axes, model in zip(panels.flat, leaders, strict=False):
            boundary(axes, raw, y, poly, [model])
    table = pd.DataFrame(rows[:: len(solvers)])
    with figure(out / "lambda_curve.png", (8, 3.9), 1, 2) as panels:
        for axes, metric in zip(panels, ("log_loss", "accuracy"), strict=True):
            axes.plot(table.filter(like=metric).to_numpy(), "o-")
            axes.set(xlabel="λ", ylabel=metric)
    with figure(out / "coefficient_path.png", (8, 4.2)) as axes:
        lines = axes.plot([model.coef_[0] for model in leaders], "o-")
        axes.legend(lines[:9], poly.get_feature_names_out()[:9], loc="upper right")
    return rows


def main(folder: Path, solvers: list[str]) -> None:
    config = yaml.safe_load((folder / "config.yaml").read_bytes())
    rows = [row for name in config["datasets"] for row in sweep(folder, name, config, solvers)]
    pd.DataFrame(rows).to_csv(folder / "plain/summary.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(TOLERANCES))
