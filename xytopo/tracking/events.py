"""Where tracks begin and end."""

from typing import TYPE_CHECKING

import numpy as np

from xytopo.tracking.links import Links, Sightings
from xytopo.tracking.matching import shortest

if TYPE_CHECKING:
    import pandas as pd

#: A track begins or ends in a pair, at an edge, or (a skyrmion's) alone.
BEGINNINGS = ("creation", "entry", "nucleation")
ENDINGS = ("annihilation", "exit", "collapse")


def list_events(seen: Sightings, links: Links, radius: np.ndarray | None) -> "pd.DataFrame":
    """`Tracks.events`. ``radius`` is that of each skyrmion."""
    import pandas as pd

    halves = [_events(seen, links, radius, ending) for ending in (True, False)]
    columns = {name: np.concatenate([half[name] for half in halves]) for name in halves[0]}
    order = np.argsort(columns["frame"], kind="stable")
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


def _events(
    seen: Sightings, links: Links, radius: np.ndarray | None, ending: bool
) -> dict[str, np.ndarray]:
    mates = links.after if ending else links.before
    alone = (mates < 0) & (seen.frame != (seen.n_frames - 1 if ending else 0))
    leads_pair = (mates >= 0) & (seen.frame[mates] == seen.frame) & (seen.charge > 0)
    rows = np.flatnonzero(alone | leads_pair)
    alone, mate = alone[rows], mates[rows]
    kind = alone.astype(int)
    if radius is not None:
        # A skyrmion that was within its diameter and one more step of an edge has passed it.
        step = np.append(links.step, 0)[rows if ending else links.after[rows]]
        kind += seen.to_edge(rows) > 2 * radius[rows] + np.nan_to_num(step)
    half = shortest(seen.places[mate] - seen.places[rows], seen.grid) / 2
    y, x = ((seen.places[rows] + half * ~alone[:, None]) % seen.grid.shape).T
    return {
        "frame": seen.frame[rows] + ending,
        "kind": np.array(ENDINGS if ending else BEGINNINGS, object)[kind],
        "y": y,
        "x": x,
        "particle": links.particle[rows],
        "partner": np.where(alone, -1, links.particle[mate]),
        "charge": np.where(alone, seen.charge[rows], 0),
    }
