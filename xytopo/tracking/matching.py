"""Join sources to sinks at the least total cost, with no search radius.

Each frame, or pair of frames, is an assignment problem, which shortest augmenting paths solve
(Jonker and Volgenant, 1987). To keep it sparse, a round looks only so far, and whatever finds no
partner waits for the next round, which looks farther.
"""

from typing import NamedTuple

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.lattice import Lattice

#: Unless told otherwise, a round looks as far as so many mean spacings of its points.
_SPACINGS = 3.0
_GROWTH = 1.5

_step = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


class Points(NamedTuple):
    """What is to be matched. Joining two points costs their squared distance.

    Attributes
    ----------
    y, x : (m,) float
        On the lattice, not unwrapped.
    problem : (m,) int64, ascending
        Only points of one problem are joined.
    source : (m,) bool
        A source is joined to a sink.
    late : (m,) bool
        Whether the point is in the second of two frames.
    alone : (m,) float
        The cost of staying alone, which may be infinite.
    """

    y: np.ndarray
    x: np.ndarray
    problem: np.ndarray
    source: np.ndarray
    late: np.ndarray
    alone: np.ndarray


def match(
    points: Points, grid: Lattice, weight: float = 1.0, reach: float | None = None
) -> np.ndarray:
    """(m,) the partner of each point, or −1.

    Parameters
    ----------
    weight : float
        1 or more. Multiplies the cost of joining two points of one frame.
    reach : float, optional
        How far the first round looks. If that is short, close points are joined first, even where
        the total cost is then not the least.
    """
    partner = np.full(len(points.y), -1)
    waiting = np.arange(len(partner))
    reaches = np.full(points.problem.max(initial=0) + 1, reach or 0.0)
    periods = np.where(grid.periodic, grid.shape, np.inf)
    while len(waiting):
        counts = np.diff(np.searchsorted(points.problem, np.arange(len(reaches) + 1)))
        spacing = np.sqrt(np.prod(grid.shape) / np.maximum(counts, 1))
        if reach is None:
            reaches = np.maximum(reaches, _SPACINGS * spacing)
        # Two points that are out of reach cost more together than apart.
        patience = np.repeat(reaches**2 / 2, counts)
        part = points._replace(alone=np.minimum(points.alone, patience))
        cells = np.maximum(grid.shape // np.maximum(reaches, spacing)[:, None], 1).astype(np.int64)
        state = _State.blank(len(waiting), cells.prod(axis=1).max())
        _assign(part, _Rules(*map(float, (*grid.shape, *periods, weight))), cells, state)
        partner[waiting] = np.append(waiting, -1)[state.partner]
        left = np.flatnonzero((state.partner < 0) & (points.alone > patience))
        left = _with_both_kinds(points, left)
        points, waiting = Points(*(column[left] for column in points)), waiting[left]
        reaches *= _GROWTH
    return partner


def shortest(steps: np.ndarray, grid: Lattice) -> np.ndarray:
    """(m, 2) steps along y and x, by the minimum image."""
    return steps - np.multiply(grid.periodic, grid.shape) * np.rint(steps / grid.shape)


def _with_both_kinds(points: Points, waiting: np.ndarray) -> np.ndarray:
    problem = points.problem[waiting]
    sources, total = np.bincount(problem, points.source[waiting]), np.bincount(problem)
    return waiting[((sources > 0) & (sources < total))[problem]]


class _Rules(NamedTuple):
    height: float
    width: float
    period_y: float
    period_x: float
    weight: float


class _State(NamedTuple):
    """Arrays over the points, but for ``first``, which is over the cells of one problem."""

    first: np.ndarray  #: a sink in each cell, or −1
    following: np.ndarray  #: the next sink in the same cell, or −1
    partner: np.ndarray
    seen_by: np.ndarray  #: the source whose search has last reached this sink
    via: np.ndarray  #: the source from which it was reached
    queue: np.ndarray  #: the sinks that this search has reached, the settled ones first
    price: np.ndarray  #: of a sink: its dual variable
    distance: np.ndarray  #: of a sink in this search

    @classmethod
    def blank(cls, points: int, cells: int) -> "_State":
        return cls(np.empty(cells, np.int64), *np.full((5, points), -1), *np.zeros((2, points)))


@kernel(_nrt=False)
def _assign(points: Points, rules: _Rules, cells: np.ndarray, state: _State) -> None:
    stop = 0
    while stop < len(points.y):
        start, problem, lowest_price = stop, points.problem[stop], 0.0
        rows, columns = cells[problem, 0], cells[problem, 1]
        for cell in range(rows * columns):
            state.first[cell] = -1
        while stop < len(points.y) and points.problem[stop] == problem:
            if not points.source[stop]:
                row, column, _ = _cell(points, rules, stop, rows, columns)
                state.following[stop] = state.first[row * columns + column]
                state.first[row * columns + column] = stop
                state.price[stop] = -points.alone[stop]  # prices only rise
                lowest_price = min(lowest_price, state.price[stop])
            stop += 1
        for root in range(start, stop):
            if points.source[root]:
                source, sink = _search(points, rules, rows, columns, state, root, lowest_price)
                _augment(state, source, sink)


@_step
def _search(
    points: Points,
    rules: _Rules,
    rows: int,
    columns: int,
    state: _State,
    root: int,
    lowest_price: float,
) -> tuple[int, int]:
    """Dijkstra's search for the cheapest way to take in one more source, then the new prices.

    The way ends with a source that takes a free sink, or (sink −1) that stays alone.
    """
    best, last_source, last_sink = np.inf, root, -1
    source, base, settled, reached = root, 0.0, 0, 0
    while True:
        if base + points.alone[source] < best:
            best, last_source, last_sink = base + points.alone[source], source, -1
        row, column, margin = _cell(points, rules, source, rows, columns)
        for cell in range(min(3, rows) * min(3, columns)):
            if cell == 1 and base + margin**2 + lowest_price >= best:
                break  # nothing beyond the source's own cell can be cheaper
            i, j = divmod(cell, min(3, columns))
            sink = state.first[_beside(row, i, rows) * columns + _beside(column, j, columns)]
            while sink >= 0:
                distance = base + _cost(points, rules, source, sink) + state.price[sink]
                if distance < best and state.partner[sink] < 0:
                    best, last_source, last_sink = distance, source, sink
                elif distance < best and state.seen_by[sink] != root:
                    state.seen_by[sink], state.queue[reached] = root, sink
                    state.distance[sink], state.via[sink] = distance, source
                    reached += 1
                elif distance < min(best, state.distance[sink] - 1e-6):  # never a settled one
                    state.distance[sink], state.via[sink] = distance, source
                sink = state.following[sink]
        sink = _nearest(state, settled, reached)
        if sink < 0 or state.distance[sink] >= best:
            break
        source, settled = state.partner[sink], settled + 1
        base = state.distance[sink] - _cost(points, rules, source, sink) - state.price[sink]
    for k in range(settled):
        state.price[state.queue[k]] += best - state.distance[state.queue[k]]
    return last_source, last_sink


@_step
def _nearest(state: _State, settled: int, reached: int) -> int:
    """Bring the nearest unsettled sink to the front of the queue, and return it."""
    if settled == reached:
        return -1
    nearest = settled
    for k in range(settled + 1, reached):
        if state.distance[state.queue[k]] < state.distance[state.queue[nearest]]:
            nearest = k
    state.queue[settled], state.queue[nearest] = state.queue[nearest], state.queue[settled]
    return state.queue[settled]


@_step
def _augment(state: _State, source: int, sink: int) -> None:
    """Back along the way, each source hands its sink to the one before."""
    while True:
        released, state.partner[source] = state.partner[source], sink
        if sink >= 0:
            state.partner[sink] = source
        if released < 0:
            return
        source, sink = state.via[released], released


@_step
def _cost(points: Points, rules: _Rules, a: int, b: int) -> float:
    dy, dx = abs(points.y[a] - points.y[b]), abs(points.x[a] - points.x[b])
    square = min(dy, rules.period_y - dy) ** 2 + min(dx, rules.period_x - dx) ** 2
    return square * (rules.weight if points.late[a] == points.late[b] else 1.0)


@_step
def _cell(points: Points, rules: _Rules, i: int, rows: int, columns: int) -> tuple[int, int, float]:
    """The row and the column of a point's cell, and its distance from the cell's border."""
    height, width = rules.height / rows, rules.width / columns
    row, column = (
        min(int(points.y[i] / height), rows - 1),
        min(int(points.x[i] / width), columns - 1),
    )
    y, x = points.y[i] - row * height, points.x[i] - column * width
    return row, column, min(y, height - y, x, width - x)


@_step
def _beside(i: int, k: int, n: int) -> int:
    """Of ``n`` in a ring: i itself for k = 0, the next for k = 1, and the one before for k = 2."""
    i += k if k < 2 else -1
    return n - 1 if i < 0 else 0 if i == n else i
