"""Edges and plaquettes on the lattice: the complex at a threshold (Fig. 2), and cycles."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from xytopo.io.arrays import SpinsLike
from xytopo.plot import field, style
from xytopo.plot.bars import longest_bars, one_diagram
from xytopo.plot.field import lattice_axes, mark_defects, one_sample, site_points
from xytopo.plot.outlines import edges_of, outline
from xytopo.topology.diagrams import Diagram, Diagrams
from xytopo.topology.filtration import PlaquetteRule, filtration
from xytopo.topology.persistence import persistence


def cubical_complex(
    spins: SpinsLike,
    threshold: float,
    sample: int = 0,
    *,
    plaquette: PlaquetteRule = "corners",
    defects: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The sites, edges and plaquettes that are present at a threshold, in radians.

    ``plaquette`` is as for `filtration`, and the rest as for `spins`.
    """
    frame = one_sample(spins, sample)
    cells = filtration(frame, plaquette, workers=1)
    ax, (height, width) = lattice_axes(ax, frame.lattice), frame.lattice
    limit, spacing = min(threshold, frame.max_distance), site_points(ax)

    # The plaquettes that wrap around show half at each side.
    filled = np.pad(cells.plaquette_values[0] <= limit, (1, 0), mode="wrap")
    shades = np.array([(0, 0, 0, 0), to_rgba(style.DIMENSIONS[1], 0.55)])[filled.astype(int)]
    ax.imshow(shades, origin="lower", extent=(-1, width, -1, height), interpolation="none")

    edges = edges_of(cells.edge_values[0] <= limit)
    ax.plot(*_line(edges, frame.lattice), color=style.DIMENSIONS[0], lw=min(spacing / 8, 3))
    y, x = np.nonzero(cells.sites & (threshold >= 0))
    ax.plot(x, y, "o", color=style.INK, ms=min(spacing / 5, 6), mew=0)
    if defects:
        mark_defects(ax, frame)
    ax.set_title(f"Θ = {threshold:.3g} rad")
    return ax


def cycle(diagram: Diagram | Diagrams, bar: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The loop of edges that stands for a bar of H1, with a cross where it is filled at last.

    Pass the Axes of `spins` to draw it on the field.

    Parameters
    ----------
    diagram : Diagram
        From ``persistence(spins, method="elz")``.
    bar : int, optional
        A row of ``diagram[1]``. By default the longest finite bar, if there is one.
    """
    diagram = one_diagram(diagram)
    ax = lattice_axes(ax, diagram.ensemble.lattice)
    for row in longest_bars(diagram[1], 1).tolist() if bar is None else [bar]:
        _draw_cycle(ax, diagram, row, diagram.cycle(row), style.LOOPS[0])
        y, x = diagram.destructors(1)[row]
        ax.plot(x, y, "x", color=style.LOOPS[0], ms=7, mew=2, zorder=3)
    return ax


def loops(
    spins: SpinsLike,
    sample: int = 0,
    *,
    count: int = 5,
    plaquette: PlaquetteRule = "corners",
    wheel: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The plot of `spins`, with a cycle for each of the ``count`` longest finite bars of H1.

    They are numbered from the longest, and each number points to where its loop is filled.
    """
    frame = one_sample(spins, sample)
    cells = filtration(frame, plaquette, workers=1)
    diagram = persistence(cells, workers=1)[0]
    rows = longest_bars(diagram[1], count)
    ax = field.spins(frame, wheel=wheel, ax=ax)
    ax.axvspan(*ax.get_xlim(), color="white", alpha=0.5, lw=0)  # lets the loops stand out
    for rank, (row, place) in enumerate(zip(rows, diagram.destructors(1)[rows], strict=True)):
        colour = style.LOOPS[rank % len(style.LOOPS)]
        edges = outline(cells.edge_values[0], diagram[1][row, 0], place)
        _draw_cycle(ax, diagram, row, edges, colour)
        aside = 20 * np.exp(2j * np.pi * (0.125 + rank / len(rows)))  # neighbours do not collide
        ax.annotate(
            str(rank + 1),
            place[::-1],
            (aside.real, aside.imag),
            textcoords="offset points",
            annotation_clip=False,
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white"},
            arrowprops={"arrowstyle": "-", "color": colour, "lw": 1.5, "shrinkA": 0, "shrinkB": 0},
            color="white",
            ha="center",
            va="center",
            zorder=3.5,
        )
    return ax


def _draw_cycle(ax: Axes, diagram: Diagram, bar: int, edges: np.ndarray, colour: str) -> None:
    x, y = _line(edges, diagram.ensemble.lattice)
    birth, death = diagram[1][bar]
    label, width = f"[{birth:.2f}, {death:.2f}) rad", np.clip(site_points(ax) / 5, 0.5, 3)
    (line,) = ax.plot(x, y, color=colour, lw=width, solid_capstyle="round", label=label)
    line.set_rasterized(len(edges) > style.MOST_SHAPES)


def _line(edges: np.ndarray, lattice: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """(k, 2, 2) edges as x and y of one broken line. One that wraps around shows at both sides."""
    wraps = edges[:, 1] == lattice
    again = (edges - (wraps * lattice)[:, None])[wraps.any(axis=1)]
    edges = np.concatenate([edges, again])
    y, x = np.concatenate([edges, np.full((len(edges), 1, 2), np.nan)], axis=1).reshape(-1, 2).T
    return x, y
