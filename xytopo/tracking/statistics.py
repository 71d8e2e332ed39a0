"""What a table of tracks says about its particles: their number, their motion and their order."""

from typing import TYPE_CHECKING

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.physics.pairs import pair_counts, pair_ranges

if TYPE_CHECKING:
    import pandas as pd

_LAGS, _RANGES, _FRAMES = 30, 20, 100


def counts(table: "pd.DataFrame", n_frames: int) -> "pd.DataFrame":
    """`Tracks.counts`."""
    import pandas as pd

    frame, charge = table["frame"].to_numpy(), table["charge"].to_numpy()
    columns = {
        "positive": np.bincount(frame[charge > 0], minlength=n_frames),
        "negative": np.bincount(frame[charge < 0], minlength=n_frames),
        "charge": np.bincount(frame, charge, n_frames).astype(charge.dtype),
    }
    return pd.DataFrame(columns).rename_axis("frame")


def mean_squared_displacement(table: "pd.DataFrame") -> "pd.DataFrame":
    """`Tracks.msd`. A track has no gaps, so rows so far apart are so many frames apart."""
    import pandas as pd

    order = np.argsort(table["particle"].to_numpy(), kind="stable")
    particle, y, x, charge = (table[c].to_numpy()[order] for c in ("particle", "y", "x", "charge"))
    longest = np.bincount(particle).max(initial=0) - 1
    lags = np.unique(np.geomspace(1, longest, _LAGS).round()) if longest > 0 else np.empty(0)
    rows = []
    for lag in (lags := lags.astype(int)):
        same = particle[lag:] == particle[:-lag]
        squares = ((y[lag:] - y[:-lag]) ** 2 + (x[lag:] - x[:-lag]) ** 2)[same]
        positive = charge[lag:][same] > 0
        groups = squares, squares[positive], squares[~positive]
        rows.append([group.mean() if len(group) else np.nan for group in groups])
    return pd.DataFrame(rows, pd.Index(lags, name="lag"), ["all", "positive", "negative"], float)


def pair_correlation(table: "pd.DataFrame", grid: Lattice, frames: np.ndarray) -> "pd.DataFrame":
    """`Tracks.pair_correlation`: each range's share of the pairs, over its share of all places."""
    import pandas as pd

    edges = pair_ranges(grid, _RANGES)
    room = pair_counts(grid.plaquettes[None].astype(np.int8), grid, edges)[0, 0]
    frame, y, x, charge = (table[name].to_numpy() for name in ("frame", "y", "x", "charge"))
    shares, taking_part = np.zeros((2, len(room))), np.zeros((2, 1))
    for each in frames[:: max(1, -(-len(frames) // _FRAMES))]:
        rows = slice(*np.searchsorted(frame, [each, each + 1]))
        places = np.column_stack([y[rows], x[rows]]) % grid.shape
        plaquettes = np.minimum(places.astype(int), np.subtract(grid.plaquette_shape, 1))
        charges = np.zeros((1, *grid.plaquette_shape), np.int8)
        charges[0, *plaquettes.T] = np.sign(charge[rows])
        pairs = pair_counts(charges, grid, edges)[0]
        total = pairs.sum(axis=1, keepdims=True)
        shares += pairs / np.maximum(total, 1)
        taking_part += total > 0
    with np.errstate(invalid="ignore", divide="ignore"):
        like, unlike = shares / taking_part / (room / room.sum())
    middles = pd.Index(np.sqrt(edges[:-1] * edges[1:]), name="distance")
    return pd.DataFrame({"like": like, "unlike": unlike}, middles)[room > 0]
