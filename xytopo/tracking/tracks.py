"""`track`, and its result."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from xytopo.core.files import PathLike
from xytopo.core.parallel import Workers, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.tracking import statistics
from xytopo.tracking.events import BEGINNINGS, ENDINGS, list_events
from xytopo.tracking.film import ONE_LAYER, film_parts
from xytopo.tracking.links import Links, Sightings, link
from xytopo.tracking.particles import Columns, checked_separation, joined, locate

if TYPE_CHECKING:
    import pandas as pd

#: With a greater share of long steps than this, the frames are too far apart.
_MOST_LONG_STEPS = 0.1


@dataclass(frozen=True, repr=False, eq=False)
class Tracks:
    """The defects of a film, followed from frame to frame. Get one from `track`.

    Attributes
    ----------
    table : DataFrame
        A row for each particle in each frame: ``frame`` and ``particle`` as trackpy names them,
        and the columns of `particles`, but for those on pairs. ``y`` and ``x`` start on the
        lattice, and are unwrapped across periodic edges.
    events : DataFrame
        A row for each beginning or end of tracks within the film:

        ``frame``
            The first frame that shows the change.
        ``kind``
            "creation" or "annihilation" of a pair; "entry" or "exit" through an open edge or a
            mask; "nucleation" or "collapse" of a skyrmion.
        ``y``, ``x``
            On the lattice: where the particle, or the middle of the pair, was first or last seen.
        ``particle``, ``partner``
            Who took part. Of a pair, the positive one comes first; a lone one's partner is −1.
        ``charge``
            The net charge that came or went, which is 0 for a pair.
    n_frames : int
    first, last : Spins
        These two frames.
    min_separation : float
    long_steps : float
        The share of steps that are longer than a third of the mean spacing of the defects.
        Links are reliable while it is small.
    chains : int
        How many Markov chains the frames are labelled with, if any.
    """

    table: "pd.DataFrame"
    events: "pd.DataFrame"
    n_frames: int
    first: Spins
    last: Spins
    min_separation: float
    long_steps: float
    chains: int

    @property
    def n_particles(self) -> int:
        """The number of tracks."""
        return int(self.table["particle"].to_numpy().max(initial=-1)) + 1

    @property
    def description(self) -> str:
        """The film in words, such as "100 frames of 64×64, polar, torus"."""
        (height, width), frames = self.first.lattice, "frame" if self.n_frames == 1 else "frames"
        return f"{self.n_frames:,} {frames} of {height}×{width}, {self.first.kind}"

    @property
    def warning(self) -> str:
        """Why the tracks are in doubt, or an empty string."""
        if self.chains > 1:
            return (
                f"The frames are of {self.chains} Markov chains, and links from one to the next "
                "mean nothing: track each by itself, as in spins[spins.chain == 0]"
            )
        if self.table.empty and not self.first.planar:
            return "There is no skyrmion. For magnetic vortices, track the in-plane angle instead"
        if self.long_steps <= _MOST_LONG_STEPS:
            return ""
        return (
            f"{self.long_steps:.0%} of the steps are longer than a third of the defects' spacing, "
            "so many links may be wrong: save frames more often, or drop short-lived pairs with "
            "min_separation (--min-separation)"
        )

    def counts(self) -> "pd.DataFrame":
        """By frame: how many defects are ``positive`` and ``negative``, and their ``charge``."""
        return statistics.counts(self.table, self.n_frames)

    def msd(self) -> "pd.DataFrame":
        """The mean squared displacement in sites², by lag in frames, spaced geometrically.

        The columns are ``all``, ``positive`` and ``negative``. Each is the mean over all particles
        and all starting frames.
        """
        return statistics.mean_squared_displacement(self.table)

    def pair_correlation(self, frames: slice = slice(None)) -> "pd.DataFrame":
        """g(r) of ``like`` and ``unlike`` charges, by distance in sites: 1 for random places.

        It is the mean over at most 100 of these frames, evenly spaced. Distances are those between
        plaquettes.
        """
        chosen = np.arange(self.n_frames)[frames]
        return statistics.pair_correlation(self.table, self.first.grid, chosen)

    def summary(self) -> str:
        """A few lines of text."""
        counts, kinds = self.counts(), self.events["kind"].value_counts()
        ends = [
            f"{row.positive:,} positive and {row.negative:,} negative"
            for row in counts.iloc[[0, -1]].itertuples()
        ]
        layer = f" {ONE_LAYER}" if ONE_LAYER in self.first.reading else ""
        events = [f"{kind} {kinds[kind]:,}" for kind in BEGINNINGS + ENDINGS if kind in kinds]
        return (
            f"Film: {self.description}.{layer}\nTracks: {self.n_particles:,}.\n"
            f"Defects: {ends[0]} at first, {ends[1]} at last.\n"
            f"Events: {', '.join(events) or 'none'}."
        )

    def to_html(self, path: PathLike) -> None:
        """Write a self-contained report."""
        from xytopo.report.tracks import write_tracks

        write_tracks(self, path)

    def __repr__(self) -> str:
        return (
            f"Tracks({self.n_particles} particles, {self.n_frames} frames, "
            f"{len(self.events)} events)"
        )


def track(
    frames: Any,
    *,
    min_separation: float = 0.0,
    workers: Workers = None,
    progress: bool = False,
    **options: Any,
) -> Tracks:
    """Follow the defects through a film, with charge conserved at every step.

    There is no search radius. Between two frames, each defect moves, annihilates with an opposite
    one, or leaves through an edge, whichever makes the sum of squared distances least.

    Parameters
    ----------
    frames : Spins, array, path, or an iterator of frames
        In order of time. They are read a few at a time. Of frames with several layers, the
        middle one is tracked.
    min_separation : float
        Leave out the pairs that are closer than this, as in `particles`.
    workers : int or Dask client, optional
    **options
        How to read the frames, as in `load`: ``periodic``, ``symmetry``, ``valid`` and so on.

    Examples
    --------
    >>> y, x = np.mgrid[:16, :16]
    >>> z = x + 1j * y - (7.5 + 7.5j)
    >>> tracks = track([np.angle((z - d) / (z + d)) for d in (3, 2, 1, 0)], periodic=False)
    >>> tracks.table.pivot(index="frame", columns="particle", values="x").round(1)
    particle    0     1
    frame
    0         4.5  10.5
    1         5.5   9.5
    2         6.5   8.5
    >>> tracks.events.round(1)
       frame          kind    y    x  particle  partner  charge
    0      3  annihilation  7.5  7.5         1        0       0
    """
    import pandas as pd

    min_separation = checked_separation(min_separation)
    film = _Film(film_parts(frames, options), progress)
    found = joined(run(partial(_locate, min_separation), film, workers))
    places = np.column_stack([found.pop("y"), found.pop("x")])
    grid, planar = film.first.grid, film.first.planar
    seen = Sightings(found["sample"], places, found["charge"], film.length, grid, planar)
    links = link(seen, workers)
    y, x = links.unwrapped.T
    columns = {"frame": seen.frame.copy(), "particle": links.particle, "y": y, "x": x}
    tracks = Tracks(
        table=pd.DataFrame(columns | found, copy=False),
        events=list_events(seen, links, found.get("radius")),
        n_frames=film.length,
        first=film.first,
        last=film.last,
        min_separation=min_separation,
        long_steps=_long_steps(seen, links),
        chains=len(film.chains),
    )
    if tracks.warning:
        logging.getLogger("xytopo").warning(tracks.warning)
    return tracks


class _Film:
    """Hands on the parts of a film, and keeps its length, its chains and its two ends."""

    first: Spins
    last: Spins

    def __init__(self, parts: Iterable[Spins], progress: bool) -> None:
        self.parts, self.progress, self.length = parts, progress, 0
        self.chains: set[int] = set()

    def __iter__(self) -> Iterator[Spins]:
        with progress_bar(0, "Finding defects", self.progress, "frames") as bar:
            for part in self.parts:
                if not self.length:
                    self.first = part[[0]]
                self.length += len(part)
                self.chains.update(() if part.chain is None else part.chain.tolist())
                yield part
                bar.update(len(part))
        self.last = part[[-1]]


def _locate(min_separation: float, spins: Spins) -> tuple[int, Columns]:
    return len(spins), locate(spins, min_separation, paired=False)


def _long_steps(seen: Sightings, links: Links) -> float:
    spacing_before = np.repeat(np.roll(seen.spacing, 1), np.diff(seen.starts))
    long = np.count_nonzero(links.step > spacing_before / 3)
    return int(long) / max(int(np.count_nonzero(links.step >= 0)), 1)
