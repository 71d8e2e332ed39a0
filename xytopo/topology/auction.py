"""Matching two large diagrams by an auction, in memory proportional to their bars.

Each bar of one diagram bids for the bar of the other whose cost plus price is least, unless it does
better alone. Then the bars that are left over bid in turn (a forward and a reverse auction).
A bid raises a price by ε or more, and prices are bounded, so every auction ends. Its matching costs
at most ε a pair more than the best one. Auctions are repeated with falling ε from the last prices.
"""

from typing import NamedTuple

import numpy as np

from xytopo.core.jit import kernel, step

_LEAF_BARS = 16
#: Each auction's ε is so much smaller. The last is far above the rounding errors of the prices.
_SHRINK, _LEAST_STEP = 5, 2.0**-46
#: Ctrl-C is heard between the calls of the kernel.
_BIDS_PER_CALL = 2**14
_NOBODY = -1


class _Side(NamedTuple):
    """One diagram's bars, in the order of a k-d tree. Node k has the children 2k and 2k + 1."""

    rows: np.ndarray  #: (n,) where each bar stood in the diagram
    points: np.ndarray  #: (n, 2) births and deaths
    alone: np.ndarray  #: (n,) the cost of staying unmatched
    price: np.ndarray  #: (n,) at least ``-alone``, which is the price of a bar that nobody wants
    partner: np.ndarray  #: (n,)
    leaf: np.ndarray  #: (n,) the node that holds each bar
    starts: np.ndarray  #: (leaves + 1,) the first bar of each leaf
    boxes: np.ndarray  #: (nodes, 2, 2) the lowest and the highest corner
    least: np.ndarray  #: (nodes, 5) of the prices, and of those plus and minus each coordinate


def auction(
    first: np.ndarray,
    second: np.ndarray,
    alone: list[np.ndarray],
    unit: float,
    order: float,
    relative_error: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the matched bars of both diagrams.

    A pair costs (shift / ``unit``) ** ``order``, and a bar ``alone`` at most 1.
    """
    a, b = _side(first, alone[0]), _side(second, alone[1])
    scale, stack = 1 / unit, np.empty((64, 2))
    allowed = 1 - (1 + relative_error) ** -order
    for level in range(1, int(np.log(_LEAST_STEP) / -np.log(_SHRINK)) + 1):
        increment = float(_SHRINK) ** -level
        a.partner[:] = b.partner[:] = _NOBODY
        for bidders, goods in (a, b), (b, a):
            waiting = np.flatnonzero(bidders.partner == _NOBODY)
            waiting, count = np.random.default_rng(level).permutation(waiting), len(waiting)
            _gather_prices(goods, scale)
            while count:
                count = _bid(bidders, goods, waiting, count, stack, scale, float(order), increment)
        matched = a.partner != _NOBODY
        shifts = abs(a.points[matched] - b.points[a.partner[matched]]).max(axis=1) / unit
        cost = (shifts**order).sum() + sum(s.alone[s.partner == _NOBODY].sum() for s in (a, b))
        if cost == 0 or increment * min(len(first), len(second)) <= allowed * cost:
            break
    return a.rows[matched], b.rows[a.partner[matched]]


def _side(bars: np.ndarray, alone: np.ndarray) -> _Side:
    """Halve each node along its wider axis, until the leaves are small."""
    n, rows, boxes = len(bars), np.arange(len(bars)), [np.zeros((1, 2, 2))]
    for depth in range(((n - 1) // _LEAF_BARS).bit_length() + 1):
        starts = np.arange(2**depth + 1) * n >> depth
        node = np.repeat(np.arange(2**depth), np.diff(starts))
        low, high = (each.reduceat(bars[rows], starts[:-1]) for each in (np.minimum, np.maximum))
        boxes.append(np.stack([low, high], axis=1))
        rows = rows[np.lexsort([bars[rows, (high - low).argmax(axis=1)[node]], node])]
    nodes = np.concatenate(boxes)
    tree = node + len(nodes) // 2, starts, nodes, np.empty((len(nodes), 5))
    return _Side(rows, bars[rows], alone[rows], -alone[rows], np.full(n, _NOBODY), *tree)


@kernel(_nrt=False)
def _bid(
    bidders: _Side,
    goods: _Side,
    waiting: np.ndarray,
    count: int,
    stack: np.ndarray,
    scale: float,
    order: float,
    increment: float,
) -> int:
    """Let the last of the ``count`` waiting bars bid, for a while. Return how many still wait."""
    for _ in range(_BIDS_PER_CALL):
        if count == 0:
            break
        count -= 1
        bar = waiting[count]
        alone = bidders.alone[bar]
        good, best, second = _cheapest(goods, bidders.points[bar], alone, stack, scale, order)
        if best >= alone - increment:
            bidders.price[bar] = -alone
            continue
        offer = min(second + increment, alone)
        bidders.price[bar] = -offer
        goods.price[good] += offer - best
        node = goods.leaf[good]
        while node and _renew(goods, node, scale):
            node >>= 1
        outbid = goods.partner[good]
        if outbid != _NOBODY:
            bidders.partner[outbid], waiting[count] = _NOBODY, outbid
            count += 1
        bidders.partner[bar], goods.partner[good] = good, bar
    return count


@step
def _cheapest(
    goods: _Side, point: np.ndarray, alone: float, stack: np.ndarray, scale: float, order: float
) -> tuple[int, float, float]:
    """The bar of the least cost plus price, that sum, and the next lowest; at most ``alone``."""
    birth, death, leaves = point[0], point[1], len(goods.starts) - 1
    good, best, second = _NOBODY, alone, alone
    stack[0, 0], stack[0, 1], depth = 1, -np.inf, 1
    while depth:
        depth -= 1
        node = int(stack[depth, 0])
        if stack[depth, 1] >= second:
            continue
        if node < leaves:
            left = _bound(goods, 2 * node, birth, death, scale, order)
            right = _bound(goods, 2 * node + 1, birth, death, scale, order)
            stack[depth, 0], stack[depth, 1] = 2 * node + (left <= right), max(left, right)
            stack[depth + 1, 0], stack[depth + 1, 1] = 2 * node + (left > right), min(left, right)
            depth += 2
            continue
        for bar in range(goods.starts[node - leaves], goods.starts[node - leaves + 1]):
            shift = max(abs(goods.points[bar, 0] - birth), abs(goods.points[bar, 1] - death))
            total = _power(scale * shift, order) + goods.price[bar]
            if total < second:
                good, best, second = (bar, total, best) if total < best else (good, best, total)
    return good, best, second


@step
def _bound(
    goods: _Side, node: int, birth: float, death: float, scale: float, order: float
) -> float:
    """No bar of the node has a lower cost plus price."""
    boxes, least = goods.boxes, goods.least
    gap = max(boxes[node, 0, 0] - birth, birth - boxes[node, 1, 0])
    gap = max(gap, boxes[node, 0, 1] - death, death - boxes[node, 1, 1], 0.0)
    bound = _power(scale * gap, order) + least[node, 0]
    if order != 1:
        return bound
    # Prices then fall along a line as fast as costs rise, which a box alone cannot see through.
    x, y = scale * birth, scale * death
    return max(
        bound, least[node, 1] - x, least[node, 2] + x, least[node, 3] - y, least[node, 4] + y
    )


@step
def _power(shift: float, order: float) -> float:
    return shift if order == 1 else shift * shift if order == 2 else shift**order


@kernel(_nrt=False)
def _gather_prices(side: _Side, scale: float) -> None:
    for node in range(len(side.least) - 1, 0, -1):
        _renew(side, node, scale)


@step
def _renew(side: _Side, node: int, scale: float) -> bool:
    """Take a node's least prices from its children or its bars. Whether any has changed."""
    leaf, changed = node - (len(side.starts) - 1), False
    for kind in range(5):
        if leaf < 0:
            least = min(side.least[2 * node, kind], side.least[2 * node + 1, kind])
        else:
            least, slope = np.inf, scale * (0, 1, -1, 1, -1)[kind]
            for bar in range(side.starts[leaf], side.starts[leaf + 1]):
                least = min(least, side.price[bar] + slope * side.points[bar, kind // 3])
        changed |= least != side.least[node, kind]
        side.least[node, kind] = least
    return changed
