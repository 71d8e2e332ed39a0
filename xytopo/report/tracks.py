"""The report on the tracks of a film."""

from collections.abc import Callable
from types import SimpleNamespace

from matplotlib.axes import Axes

from xytopo.core.files import PathLike, replacing
from xytopo.plot import paths
from xytopo.report.drawing import Charts, Picture, new_axes, picture, report_style
from xytopo.report.html import render
from xytopo.tracking.events import BEGINNINGS, ENDINGS
from xytopo.tracking.tracks import Tracks
from xytopo.validation.results import Source

_WIDTH, _MARGINS = 700, (44, 40, 12, 12)


def write_tracks(tracks: Tracks, path: PathLike) -> None:
    """Write one self-contained page."""
    first, kinds = tracks.first, tracks.events["kind"].value_counts()
    source = Source(
        first.source, tracks.n_frames, tracks.description, first.reading, first.provenance
    )
    with report_style():
        page = render(
            "tracks",
            result=SimpleNamespace(
                source=source, settings={"min_separation": tracks.min_separation}
            ),
            tracks=tracks,
            counts=tracks.counts(),
            events={kind: kinds[kind] for kind in BEGINNINGS + ENDINGS if kind in kinds},
            most_tracks=paths.MOST_TRACKS,
            field=_field(tracks),
            chart=lambda name: _chart(getattr(paths, name), tracks),
        )
    with replacing(path) as stream:
        stream.write(page.encode())


def _field(tracks: Tracks) -> Picture:
    (height, width), (left, bottom, right, top) = tracks.last.lattice, _MARGINS
    inner = min(max(height / width, 0.2), 1.2) * (_WIDTH - left - right)
    ax = new_axes(_WIDTH, inner + bottom + top, _MARGINS)
    return picture(paths.tracks(tracks, wheel=False, ax=ax))


def _chart(plot: Callable[..., Axes], tracks: Tracks) -> Picture:
    """Each on an Axes of its own, since their scales differ."""
    return picture(plot(tracks, ax=Charts().single))
