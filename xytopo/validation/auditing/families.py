"""What an audit tests: families of columns whose sums are 0 in equilibrium."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xytopo.core.tables import Table
from xytopo.hamiltonians import Bond
from xytopo.measures.filters import Patches
from xytopo.measures.maps import Maps
from xytopo.measures.structure import STRUCTURE
from xytopo.physics.balance.excesses import Identities

#: The blocks that a regression needs.
_FOR_A_SLOPE = 20


@dataclass(frozen=True)
class Family:
    """Identities that fail together.

    Attributes
    ----------
    name, title, meaning : str
    weight : float
        Its share of alpha.
    columns : function of the sums over blocks, optional
        Gives (blocks, k) values, or None if they have no meaning.
    maps : Maps, optional
        In place of ``columns``: a filter on the maps of the bonds' excesses.
    fault : str
        What it points to.
    """

    name: str
    title: str
    meaning: str
    weight: float
    fault: str
    columns: Callable[[Table, Identities], np.ndarray | None] | None = None
    maps: Maps | None = None


def _temperature(sums: Table, identities: Identities) -> np.ndarray:
    """The thermometer of single spins, and that of all waves, which is more precise."""
    shells = slice(len(identities.bands.wavelengths))
    waves = np.sum((sums["measured"] - sums["expected"])[:, shells], axis=1)
    # The moves of discrete spins are all large, and made at random: more of them mean less noise.
    far = sums["far"].sum(axis=(1, 2)) if identities.hamiltonian.states else 0
    return np.column_stack([sums["heat"] + far, waves])


def _bands(sums: Table, identities: Identities) -> np.ndarray:
    """Each band's excess, less its part of what all have in common."""
    excess, expected = sums["measured"] - sums["expected"], sums["expected"].sum(axis=0)
    shells = slice(len(identities.bands.wavelengths))
    whole = expected[shells].sum()
    return excess - np.outer(excess[:, shells].sum(axis=1), expected / whole if whole else expected)


def _waves(sums: Table, identities: Identities) -> np.ndarray:
    return _bands(sums, identities)[:, : len(identities.bands.wavelengths)]


def _sharp_modes(sums: Table, identities: Identities) -> np.ndarray:
    return _bands(sums, identities)[:, len(identities.bands.wavelengths) :]


def _couplings(sums: Table, identities: Identities) -> np.ndarray:
    """Each term's excess, less what a wrong temperature would give it."""
    shared = sums["curvature"].sum(axis=0) @ identities.couplings
    whole = identities.couplings @ shared
    excess = sums["terms"] - np.outer(sums["heat"], shared / whole if whole else shared)
    # A sampler that fixes the global direction seems to feel a weak field. Harmonics allow for it.
    tested = [
        isinstance(term, Bond) or bool(term.coupling) or not identities.free_axes
        for term in identities.hamiltonian.terms
    ]
    return excess * tested


def _anisotropy(sums: Table, identities: Identities) -> np.ndarray:
    bonds = np.maximum(identities.grid.bonds.sum(axis=(1, 2)), 1)
    means = sums["cosines"].sum(axis=(2, 3), dtype=float) / bonds
    return np.column_stack([(means[:, 1] - means[:, 0]) * bonds.mean(), sums["skew"]])


def _currents(sums: Table, identities: Identities) -> np.ndarray | None:
    """For each axis of spin space, those of whole samples. Then those that single spins feel."""
    if "currents" not in sums:
        return None
    local = sums["sines"].sum(axis=(3, 4), dtype=float)
    return np.hstack([sums["currents"], local.reshape(len(local), -1)])


def _harmonics(sums: Table, identities: Identities) -> np.ndarray:
    """Less their part of the heat: where the spins have a direction, they are thermometers too."""
    heat = sums["heat"] - sums["heat"].mean()
    slopes = heat @ sums["harmonics"] / (heat @ heat or 1)
    return sums["harmonics"] - np.outer(sums["heat"], slopes * (len(heat) >= _FOR_A_SLOPE))


def _summed(name: str) -> Callable[[Table, Identities], np.ndarray | None]:
    return lambda sums, _: sums[name].reshape(len(sums["count"]), -1) if name in sums else None


# fmt: off
FAMILIES = [
    # Nearly every fault shows in the temperature, and so it gets half of alpha.
    Family("temperature", "Temperature", "Each spin fluctuates as its neighbours and T demand.",
           16, "temperature", _temperature),
    Family("waves", "Temperature by wavelength", "Waves of every length are equally hot.",
           1.5, "long_waves", _waves),
    Family("sharp_modes", "Waves of period 2 and 4", "These waves are as hot as the others.",
           0.5, "periodic_pattern", _sharp_modes),
    Family("energy_spread", "Spread of the energy", "Whole samples vary as one temperature allows.",
           1, "temperature", _summed("spread")),
    Family("couplings", "Couplings", "Each term has its stated weight against the others.",
           1, "coupling", _couplings),
    Family("anisotropy", "Anisotropy", "No axis or diagonal is stiffer than it should be.",
           1, "anisotropy", _anisotropy),
    Family("large_turns", "Large turns", "Spins point against their neighbours as often as due.",
           0.75, "core", lambda sums, _: sums["far"].sum(axis=(1, 2), dtype=float)[:, None]),
    Family("stray_spins", "Large turns by site", "No site points against its neighbours too often.",
           0.25, "local", maps=Maps(filter=Patches)),
    Family("vortices", "Vortices", "Large turns make as many vortices as they undo.",
           0.75, "core", _summed("vortices")),
    Family("cores", "Cores", "The spins around the target defects are in balance.",
           1.5, "core", _summed("cores")),
    Family("harmonics", "Pull on single spins", "No direction attracts more than it should.",
           0.5, "direction", _harmonics),
    Family("global_direction", "Global direction", "Turning whole samples gains nothing.",
           1, "direction", _summed("turns")),
    Family("currents", "Currents", "Neither sense of rotation is favoured.",
           1, "current", _currents),
    Family("sectors", "Winding around the torus", "As many samples shed a turn as take one up.",
           1, "sectors", _summed("twists")),
    *(
        Family(each.name, each.title, "The bonds are in balance at every such place.",
               0.5, each.fault, maps=each.axis)
        for each in STRUCTURE
        if isinstance(each.axis, Maps) and each.of == "bond_maps"
    ),
]

#: The temperature's error, matched with smooth functions of the labelled temperature.
TREND = Family(
    "trend", "Error by label", "Errors of the temperature do not cancel over the conditions.",
    3, "condition",
)

#: Samples that equilibrium rules out, by the name of the check that finds them. Without any
#: such samples, these take nothing of alpha.
COUNTS = [
    Family("outliers", "Outliers", "No sample lies far from the others.", 4, "outliers"),
    Family("repeats", "Repeats", "No sample occurs again.", 1, "repeats"),
    Family("defects", "Target defects", "Every sample has its target defects.", 1, "core"),
    Family("states", "Continuous spins", "The spins take more than a few values.", 1, "direction"),
]
# fmt: on
