"""The moves of single sites and of small rigid groups, in sixteen chains at once."""

import numpy as np

from xytopo.core.simd import inlined, load, spliced, sqrt, store, where
from xytopo_gan.simulation import lanes
from xytopo_gan.simulation.groups import Groups
from xytopo_gan.simulation.lanes import WIDTH, Pair, get, plus, put, seen_from, times, uniform
from xytopo_gan.simulation.levels import (
    Hierarchy,
    Level,
    Link,
    clears,
    no_bonds,
    pull,
    turn_site,
    widened,
)

#: Metropolis proposals at each visit to a group. They share its local field.
_HITS = 3


@inlined
def relax(state: Hierarchy, level: Level, reflections: int) -> None:
    """Passes over a chessboard: reflections, and before them a heat bath on the lattice itself.

    Each colour of each pass follows a row behind the one before, while that is in the cache.
    """
    first, height, width = level
    heated = 2 * (first == 0)
    colours = heated + 2 * reflections
    for front in range(height + 2 * colours):
        for colour in range(max(0, (front - height) // 2 + 1), min(colours, front // 2 + 1)):
            y = front - colour
            while y >= height:
                y -= height
            row = first + y * width
            above = row + width if y + 1 < height else first
            below = row - width if y > 0 else first + (height - 1) * width
            for x in range((y + colour) & 1, width, 2):
                site, left = row + x, row + (x - 1 if x > 0 else width - 1)
                links = (
                    (2 * site, above + x, True),
                    (2 * site + 1, site + 1 if x + 1 < width else row, True),
                    (2 * (below + x), below + x, False),
                    (2 * left + 1, left, False),
                )
                _visit(state, first == 0, site, links, colour < heated)


@spliced
def _visit(state: Hierarchy, fine: bool, site: int, links: tuple[Link, ...], heated: bool) -> None:
    field = plus(
        plus(pull(state, fine, links[0]), pull(state, fine, links[1])),
        plus(pull(state, fine, links[2]), pull(state, fine, links[3])),
    )
    old = get(state.spins, site)
    new = _heat_bath(state, old, field) if heated else _reflection(old, field)
    if state.wall < np.inf:
        _, span = no_bonds(state)
        for side in range(4):
            span = widened(span, state, fine, site, links[side])
        turn = lanes.angle_of(seen_from(old, new))
        allowed = clears(turn, span, state.wall)
        new = where(allowed, new[0], old[0]), where(allowed, new[1], old[1])
        ticks = load(state.ticks, site * WIDTH) + lanes.to_ticks(where(allowed, turn, 0))
        store(state.ticks, site * WIDTH, ticks)
    put(state.spins, site, new)


@inlined
def _reflection(spin: Pair, field: Pair) -> Pair:
    """Over-relaxation: the spin mirrored in its local field, which costs no energy."""
    x, y = field
    scale = 2 * (spin[0] * x + spin[1] * y) / (x * x + (y * y + 1e-30))
    return scale * x - spin[0], scale * y - spin[1]


@inlined
def _heat_bath(state: Hierarchy, old: Pair, field: Pair) -> Pair:
    """A fresh angle ψ from the local field, with the weight exp(κ cos ψ), or else the old spin.

    tan(ψ/2) is proposed as a·u/√(1 − u²), which needs no trigonometry. Hastings' rule corrects for
    that: with v = 1 − cos ψ, the target over the proposal is e^(−κv) √((a²(2 − v) + v)³/(2 − v)).
    """
    size = sqrt(field[0] * field[0] + field[1] * field[1])
    kappa, inverse = load(state.beta, 0) * size, 1 / size
    x, y = field[0] * inverse, field[1] * inverse
    # v and 2 − v from chords, which keeps them precise where they are small.
    old_versine = 0.5 * ((old[0] - x) * (old[0] - x) + (old[1] - y) * (old[1] - y))
    old_rest = 0.5 * ((old[0] + x) * (old[0] + x) + (old[1] + y) * (old[1] + y))

    a_squared, u = 1 / (2.6 * kappa + 0.5), uniform(state.noise)
    norm = 2 / (a_squared * u * u + (1 - u * u))
    versine, rest = norm * a_squared * u * u, norm * (1 - u * u)
    sine = norm * u * sqrt(a_squared * (1 - u * u))

    ratio, chance = a_squared * norm / (a_squared * old_rest + old_versine), uniform(state.noise)
    cost = lanes.exp(2 * kappa * (versine - old_versine))
    accept = chance * chance * cost * rest < ratio * ratio * ratio * old_rest
    new = times((x, y), (1 - versine, sine))
    return where(accept, new[0], old[0]), where(accept, new[1], old[1])


@inlined
def walk(state: Hierarchy, groups: Groups, reach: np.ndarray) -> None:
    """Metropolis steps of rigid groups, up to ±``reach`` for a lone spin.

    A spin that leans on a wall has its local field beyond it, so only such steps can move it.
    """
    for group in range(len(groups.boundary_starts) - 1):
        (field, span), stiffness = no_bonds(state), 0.0
        turn = energy = field[0]
        for row in range(groups.boundary_starts[group], groups.boundary_starts[group + 1]):
            inside, outside = groups.boundary[row, 0], groups.boundary[row, 1]
            link = groups.boundary[row, 2], outside, True
            field = plus(field, seen_from(get(state.spins, inside), pull(state, True, link)))
            span = widened(span, state, True, inside, link)
            stiffness += state.strengths[link[0]]
        largest = load(reach, 0) * (2 / np.sqrt(stiffness))
        for _ in range(_HITS):
            trial = turn + largest * uniform(state.noise)
            versine, sine = lanes.versin_sin(lanes.folded(trial))
            trial_energy = field[0] * versine - field[1] * sine
            accept = lanes.accepts(load(state.beta, 0) * (trial_energy - energy), state.noise)
            accept &= clears(trial, span, state.wall)
            turn, energy = where(accept, trial, turn), where(accept, trial_energy, energy)
        turn = lanes.folded(turn)
        for member in range(groups.member_starts[group], groups.member_starts[group + 1]):
            turn_site(state, groups.members[member], lanes.unit(turn), lanes.to_ticks(turn))
