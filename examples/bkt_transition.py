"""Where is the BKT transition? What a classifier says, and what the helicity modulus says.

After Sale, Giansiracusa and Lucini (arXiv:2109.10960), a logistic regression learns to tell cold
from hot persistence images, and its output crosses 1/2 somewhere in the gap between its training
temperatures. Two controls show what that crossing means: other gaps, and the energy as the only
feature. The transition itself then comes from the finite-size scaling of the helicity modulus.

It takes about five minutes of CPU time.
"""

from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.optimize import least_squares
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xytopo as xt
import xytopo_gan as xg
from xytopo.estimators import PersistenceImages
from xytopo.physics.measures import sample_measures
from xytopo.plot.style import DIMENSIONS, INK, MUTED

ACCEPTED = 0.893  # only drawn in the figure

CLASSIFIED_SIZES = [16, 24, 32, 48, 64]
SCAN = np.linspace(0.75, 1.05, 13).round(3)
#: The warmest cold and the coldest hot training temperature. Every gap holds the transition.
GAPS = [(0.775, 0.925), (0.825, 0.975), (0.875, 1.025)]

SCALED_SIZES = np.array([8, 12, 16, 24, 32, 48, 64])
WINDOW = np.linspace(0.86, 0.92, 5)
#: The smallest size in a fit, and whether it has the second logarithm. The first is the result.
FITS = [(16, True), (8, True), (16, False), (8, False)]


def features(size: int) -> dict[str, np.ndarray]:
    """(temperatures, samples, k) of each kind. The images' grid and τ_ref are fixed beforehand."""
    imager = PersistenceImages(pixel=0.2, tau_ref=np.pi)
    images, energies = [], []
    for step, temperature in enumerate(SCAN):
        spins = xg.simulate(size, temperature, 512, seed=100 * size + step)
        images.append(imager.fit_transform(spins))
        energies.append(sample_measures(spins)["energy"][:, None])
    return {"images": np.array(images), "energy": np.array(energies)}


def labelled(rows: np.ndarray, gap: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The samples at the two temperatures on either side of a gap, and which are hot."""
    cold, hot = rows[gap[0] >= SCAN][-2:], rows[gap[1] <= SCAN][:2]
    return np.concatenate([*cold, *hot]), np.repeat([False, True], 2 * rows.shape[1])


def classify(rows: np.ndarray, gap: tuple[float, float]) -> dict[str, float]:
    """Train on half of the chains, and find where the mean output on the others crosses 1/2."""
    train, test = np.split(rows, 2, axis=1)
    strengths = {"logisticregression__C": np.geomspace(1e-3, 10, 5)}
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    search = GridSearchCV(pipeline, strengths, scoring="neg_log_loss", cv=3)
    model = search.fit(*labelled(train, gap)).best_estimator_
    accuracy = model.score(*labelled(test, gap))

    def crossing(chosen: np.ndarray) -> float:
        model.fit(*labelled(train[:, chosen], gap))
        hotness = [model.predict_proba(samples[chosen])[:, 1].mean() for samples in test]
        return float(np.interp(0.5, np.maximum.accumulate(hotness), SCAN))

    n = train.shape[1]
    resampled = [crossing(chosen) for chosen in np.random.default_rng(0).integers(n, size=(20, n))]
    error = float(np.std(resampled, ddof=1))
    return {"crossing": crossing(np.arange(n)), "error": error, "accuracy": accuracy}


def crossings() -> pd.DataFrame:
    return pd.DataFrame(
        {"gap": gap, "size": size, "features": kind} | classify(rows, gap)
        for size in CLASSIFIED_SIZES
        for kind, rows in features(size).items()
        for gap in GAPS
    )


def helicities(size: int) -> np.ndarray:
    """(2, temperatures) values and errors. Close samples are cheaper, and errors allow for them."""
    rows = []
    for step, temperature in enumerate(WINDOW):
        spins = xg.simulate(size, temperature, 10**6 // size, seed=1000 * size + step, thinning=2)
        rows.append(xt.observables(spins).loc[0, ["helicity", "helicity_error"]])
    return np.array(rows, float).T


def critical_helicity(size: np.ndarray, temperature: float, c: float, second: bool) -> np.ndarray:
    """Υ(L) at the transition: the jump 2T/π, with Weber and Minnhagen's logarithm.

    The second logarithm is the next order of the Kosterlitz-Thouless flow.
    """
    length = np.log(size) + c
    return 2 * temperature / np.pi * (1 + 1 / (2 * length + second * np.log(length)))


def interpolated(data: np.ndarray, temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """Each size's helicity and its error at one temperature, from a parabola through its runs."""
    offsets = WINDOW - temperature
    fits = [np.polyfit(offsets, values, 2, w=1 / errors, cov="unscaled") for values, errors in data]
    return np.array([fit[2] for fit, _ in fits]), np.sqrt([cov[2, 2] for _, cov in fits])


def scaling_fit(data: np.ndarray, smallest: int, second: bool) -> dict[str, float]:
    """The temperature at which the helicity falls with L as it must at the transition."""
    used = smallest <= SCALED_SIZES

    def misfit(guess: np.ndarray) -> np.ndarray:
        temperature, c = guess
        values, errors = interpolated(data[used], temperature)
        return (values - critical_helicity(SCALED_SIZES[used], temperature, c, second)) / errors

    fit = least_squares(misfit, [WINDOW.mean(), 1], bounds=([WINDOW[0], -1], [WINDOW[-1], 10]))
    error = np.sqrt(np.linalg.inv(fit.jac.T @ fit.jac)[0, 0])
    quality = {"chi2": 2 * fit.cost, "freedom": used.sum() - 2}
    return {"T": fit.x[0], "error": error, "c": fit.x[1]} | quality


def draw_crossings(ax: Axes, found: pd.DataFrame) -> None:
    for gap, colour in zip(GAPS, DIMENSIONS, strict=True):
        middle = float(np.mean(gap))
        ax.axhline(middle, color=colour, linewidth=0.8, alpha=0.6)
        ax.text(67, middle + 0.002, f"middle of\n{gap[0]}–{gap[1]}", color=colour, size=9)
        for kind, style, face in ("images", "o-", colour), ("energy", "s:", "white"):
            rows = found[(found["gap"] == gap) & (found["features"] == kind)]
            points = rows["size"], rows["crossing"], rows["error"]
            ax.errorbar(*points, fmt=style, color=colour, markerfacecolor=face)
    ax.plot([], "o-", color=INK, label="persistence images")
    ax.plot([], "s:", color=INK, markerfacecolor="white", label="energy alone")
    ax.axhline(ACCEPTED, color=INK, linestyle="--", linewidth=1, label=f"T = {ACCEPTED}")
    ax.set(xlim=(12, 82), ylim=(0.82, 0.97), xticks=CLASSIFIED_SIZES, xlabel="L")
    ax.set(ylabel="T at which the output crosses 1/2", title="The classifier follows its gap")
    ax.legend(loc="lower center", ncols=3, frameon=False, fontsize=9)


def draw_scaling(ax: Axes, data: np.ndarray, fit: dict[str, float]) -> None:
    sizes = np.geomspace(SCALED_SIZES[0], SCALED_SIZES[-1])
    for step, temperature in enumerate(WINDOW):
        values, errors = data[..., step].T * np.pi / (2 * temperature)
        ax.errorbar(SCALED_SIZES, values, errors, fmt=".-", color=MUTED, linewidth=0.8)
        ax.text(67, values[-1], f"T = {temperature:.3f}", color=MUTED, size=9, va="center")
    jump = 2 * fit["T"] / np.pi
    law = critical_helicity(sizes, fit["T"], fit["c"], FITS[0][1]) / jump
    values, errors = np.divide(interpolated(data, fit["T"]), jump)
    ax.plot(sizes, law, color=INK, label=f"critical form, fitted from L = {FITS[0][0]}")
    ax.errorbar(SCALED_SIZES, values, errors, fmt="o", color=INK, label="data at the fitted T")
    ax.set(xscale="log", xlim=(7.3, 100), xlabel="L", ylabel="πΥ / 2T")
    ax.set_title(f"The helicity modulus gives T = {fit['T']:.4f} ± {fit['error']:.4f}")
    ax.set_xticks(SCALED_SIZES, map(str, SCALED_SIZES))
    ax.set_xticks([], minor=True)
    ax.legend(loc="lower left", frameon=False, fontsize=9)


def crossing_table(found: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (gap, kind), own in found.groupby(["gap", "features"]):
        row = {"Gap": f"{gap[0]}–{gap[1]}", "Middle": f"{np.mean(gap):.2f}", "Features": kind}
        for size, crossing, error in own[["size", "crossing", "error"]].to_numpy():
            row[f"L = {size:.0f}"] = f"{crossing:.3f}({np.ceil(1000 * error):.0f})"
        rows.append(row | {"Accuracy, L = 16": f"{own['accuracy'].iloc[0]:.1%}"})
    return pd.DataFrame(rows)


def scaling_table(fits: list[dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Form": "Two logarithms" if second else "One logarithm",
            "Sizes": f"{smallest} to {SCALED_SIZES[-1]}",
            "Transition": f"{fit['T']:.4f} ± {fit['error']:.4f}",
            "χ² / degrees of freedom": f"{fit['chi2']:.1f} / {fit['freedom']}",
        }
        for (smallest, second), fit in zip(FITS, fits, strict=True)
    )


@click.command(help=__doc__)
@click.option("-o", "--figure", type=click.Path(path_type=Path), default="bkt-transition.png")
@click.option(
    "--tables",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Write the tables to this folder too, as Markdown. Needs tabulate.",
)
def main(figure: Path, tables: Path | None) -> None:
    def show(name: str, table: pd.DataFrame) -> None:
        print(table.to_string(index=False), end="\n\n", flush=True)
        if tables:
            text = table.to_markdown(index=False, tablefmt="github", disable_numparse=True)
            (tables / f"bkt-{name}.md").write_text(text + "\n", encoding="utf-8")

    found = crossings()
    show("crossings", crossing_table(found))
    data = np.array([helicities(size) for size in SCALED_SIZES])
    fits = [scaling_fit(data, *choice) for choice in FITS]
    show("scaling", scaling_table(fits))

    canvas, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
    draw_crossings(left, found)
    draw_scaling(right, data, fits[0])
    canvas.savefig(figure, dpi=130)


if __name__ == "__main__":
    main()
