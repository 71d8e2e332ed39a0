"""Every race against a peer, on every kind of ensemble."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks import curves, topology
from benchmarks.ensembles import KINDS, ensemble
from benchmarks.harness import RESULTS, Race, duration, factor, publish, seconds_per_sample


def main() -> None:
    races = [*topology.races(), *curves.races()]
    times = np.array(
        [
            [seconds_per_sample(race, ensemble(kind, race.size, race.samples)) for kind in KINDS]
            for race in races
        ]
    )
    ratios = times[..., 1] / times[..., 0]
    rows = [
        {"Job": race.job, "L": race.size, "Peer": race.peer}
        | {kind.capitalize(): factor(ratio) for kind, ratio in zip(KINDS, row, strict=True)}
        | {"Ours, critical": duration(ours)}
        for race, row, ours in zip(races, ratios, times[:, KINDS.index("critical"), 0], strict=True)
    ]
    publish("peers", rows)
    plot(races, ratios).savefig(RESULTS / "peers.png", dpi=130)
    for race, worst in zip(races, ratios.min(axis=1), strict=True):
        if race.target and worst < race.target:
            print(f"Below its target of {race.target}×: {race.job}, L = {race.size}, {worst:.1f}×")


def plot(races: list[Race], ratios: np.ndarray) -> Figure:
    figure = Figure(figsize=(7.5, 0.8 + 0.24 * len(races)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{race.job}, L = {race.size}: {race.peer}" for race in races]
    colours = ["#0072B2", "#009E73", "#D55E00", "#555555"]
    for kind, column, marker, colour in zip(KINDS, ratios.T, "o^sx", colours, strict=True):
        axes.scatter(column, labels, s=22, marker=marker, color=colour, label=kind, zorder=2)
    axes.set(xscale="log", xlim=(1, None), xlabel="The peer's time over xytopo's, on one core")
    axes.invert_yaxis()
    axes.tick_params(labelsize=8)
    axes.grid(color="0.9")
    axes.legend(fontsize=8)
    return figure
