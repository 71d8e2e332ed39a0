"""The errors of `particles`, and `track` beside trackpy: its links, and its time."""

import logging
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import trackpy

import xytopo as xt
from benchmarks.harness import duration, publish
from benchmarks.quench import followed, quench
from xytopo.core.spaces import Symmetry

SIZE, FRAMES = 256, 1000
#: In the first steps of a quench, every third plaquette holds a defect.
SKIP = 40
RADII = (2, 3, 4, 5, 6, 8)


def positions(symmetry: Symmetry, noise: float, separation: float | None) -> dict[str, str]:
    """The errors for ideal defects of either sign, alone or beside an antidefect."""
    rng, n, fold = np.random.default_rng(0), 1000, 2 if symmetry == "nematic" else 1
    cores = rng.uniform(9, 10, n) + 1j * rng.uniform(9, 10, n)
    charge, phase = rng.choice([-1, 1], n) / fold, rng.uniform(-np.pi, np.pi, n)
    z = np.add.outer(1j * np.arange(20), np.arange(20))[..., None] - cores
    if separation:
        z = z / (1 - z / (separation * np.exp(2j * np.pi * rng.random(n))))
    angles = np.moveaxis(charge * np.angle(z) + phase + rng.normal(0, noise, z.shape), -1, 0)
    table = xt.particles(xt.Spins(angles, symmetry, (False, False)))
    table = table[table["charge"] == charge[table["sample"]]]
    misplaced = np.abs(table["x"] + 1j * table["y"] - cores)
    scale = 1 if fold == 1 else 1 - charge  # from the orientation to the phase
    turned = np.angle(np.exp(1j * fold * (table["orientation"] * scale - phase))) / fold / scale
    return {
        "spins": symmetry,
        "noise (rad)": f"{noise:g}",
        "antidefect": f"at {separation} sites" if separation else "none",
        "position: mean": f"{misplaced.mean():.3f}",
        "largest": f"{misplaced.max():.3f}",
        "orientation: mean": f"{np.degrees(np.abs(turned)).mean():.2f}°",
        "largest ": f"{np.degrees(np.abs(turned)).max():.2f}°",
    }


def link_each_charge(
    places: list[np.ndarray], signs: list[np.ndarray], radius: float, **options: Any
) -> list[np.ndarray]:
    """The particle of each defect in each frame, by trackpy's leanest interface."""
    particles = [np.empty(len(each), int) for each in signs]
    for parity, sign in enumerate((1, -1)):
        levels = (where[each == sign] for where, each in zip(places, signs, strict=True))
        for frame, numbers in trackpy.link_iter(levels, radius, **options):
            particles[frame][signs[frame] == sign] = 2 * np.array(numbers, int) + parity
    return particles


def on_torus(places: np.ndarray) -> np.ndarray:
    """trackpy has no periodic edges, but it takes a map into a space where distances are right."""
    angles = places * (2 * np.pi / SIZE)
    return np.hstack([np.cos(angles), np.sin(angles)]) * (SIZE / (2 * np.pi))


def successors(particles: list[np.ndarray]) -> np.ndarray:
    """For each defect, its row in the next frame, or −1."""
    return np.concatenate([pd.Index(after).get_indexer(now) for now, after in pairwise(particles)])


def mistakes(found: np.ndarray, true: np.ndarray) -> tuple[int, int]:
    """The links that are wrong, and the true ones that are missing."""
    return int(((found != true) & (found >= 0)).sum()), int(((found != true) & (true >= 0)).sum())


def accuracy(film: np.ndarray, whole: pd.DataFrame, step: int) -> dict[str, str]:
    """Sum over four thinned films that start at different frames. trackpy gets our positions."""
    by_frame = np.split(whole[["y", "x", "charge"]].to_numpy(), np.cumsum(np.bincount(whole.frame)))
    places, signs = [each[:, :2] % SIZE for each in by_frame], [each[:, 2] for each in by_frame]
    thinnings = [slice(start, len(film), step) for start in range(0, step, step // 4)]
    true = np.concatenate([successors(followed(whole)[each]) for each in thinnings])
    thinned = [xt.track(film[each], periodic=True) for each in thinnings]
    ours = mistakes(np.concatenate([successors(followed(each.table)) for each in thinned]), true)
    row = {
        "frames kept": f"1 in {step}",
        "long steps": f"{np.mean([each.long_steps for each in thinned]):.1%}",
        "links": f"{(true >= 0).sum():,}",
        "xytopo": "{} + {}".format(*ours),
    }
    for name, embedding in {"trackpy": None, "trackpy on the torus": on_torus}.items():
        scores = []
        for radius in RADII:
            link = partial(link_each_charge, radius=radius, to_eucl=embedding)
            try:
                found = [successors(link(places[each], signs[each])) for each in thinnings]
            except trackpy.SubnetOversizeException:
                break
            scores.append(mistakes(np.concatenate(found), true))
        row[name] = "{} + {}".format(*min(scores, key=sum))
    return row


def numpy_and_trackpy(film: np.ndarray) -> pd.DataFrame:
    """Plaquettes only, in single precision, with the radius that just reaches a diagonal one."""
    places, signs = [], []
    for angles in film:
        turns = angles * np.float32(1 / (2 * np.pi))
        up, right = (np.rint(np.roll(turns, -1, axis) - turns) for axis in (0, 1))
        charges = up - np.roll(up, -1, 1) + np.roll(right, -1, 0) - right
        where = np.flatnonzero(charges != 0)
        places.append(np.column_stack(np.divmod(where, SIZE)) + 0.5)
        signs.append(charges.ravel()[where])
    y, x = np.concatenate(places).T
    frame = np.repeat(np.arange(len(film)), [len(each) for each in signs])
    table = pd.DataFrame({"frame": frame, "y": y, "x": x, "charge": np.concatenate(signs)})
    return table.assign(particle=np.concatenate(link_each_charge(places, signs, radius=1.5)))


def processor_time(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(film: np.ndarray) -> list[dict[str, str]]:
    ways: dict[str, Callable[[np.ndarray], pd.DataFrame]] = {
        "`xt.track`": lambda frames: xt.track(frames, workers=1).table,
        "NumPy and trackpy": numpy_and_trackpy,
    }
    assert len({len(way(film[:50])) for way in ways.values()}) == 1
    runs = [[processor_time(partial(way, film)) for way in ways.values()] for _ in range(5)]
    times = np.min(runs, axis=0)
    return [
        {"1000 frames": name, "time": duration(seconds), "ratio": f"{seconds / times[0]:.1f}"}
        for name, seconds in zip(ways, times, strict=True)
    ]


def main() -> None:
    trackpy.quiet()
    logging.getLogger("xytopo").setLevel(logging.ERROR)  # the table has the long steps
    kinds: list[Symmetry] = ["polar", "nematic"]
    cases = [(0, None), (0, 5), (0.1, None)]
    publish("tracking_positions", [positions(kind, *case) for kind in kinds for case in cases])
    links, times = [], []
    for temperature in (0.0, 0.1, 0.4):
        film, name = quench(SIZE, FRAMES, temperature, seed=0, skip=SKIP), {"T": f"{temperature:g}"}
        whole = xt.track(film).table
        links += [name | accuracy(film, whole, step) for step in (40, 120)]
        times += speed(film) if temperature == 0.1 else []
    publish("tracking_links", links)
    publish("tracking_speed", times)


if __name__ == "__main__":
    main()
