"""What a caller hands over, as `Measurements` with one set of settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.io.pairs import as_pair
from xytopo.io.paths import is_paths
from xytopo.measures.chunk import Setup
from xytopo.measures.features import Features, checked_features
from xytopo.measures.measure import Stage
from xytopo.measures.measurements import Measurements, stored_measurements
from xytopo.measures.measuring import Measuring
from xytopo.measures.settings import Settings
from xytopo.physics.conditions import Group
from xytopo.validation.placement import placed_alike
from xytopo.validation.storage import treated_alike

#: `Measurements`, the path of saved ones, or anything that `as_spins` takes.
Ensemble = Any


def unpacked(given: Ensemble) -> tuple[Any, Measurements | None]:
    """What to read the spins from, and any measurements that come with them."""
    measured = given if isinstance(given, Measurements) else None
    if is_paths(given) and not isinstance(given, list | tuple):
        measured = stored_measurements(given)
    return (given, None) if measured is None else (measured.spins, measured)


def surveyed(
    ensembles: Sequence[Spins],
    earlier: Sequence[Measurements | None],
    features: Features | None,
    workers: Workers,
    progress: bool,
    **stated: Any,
) -> tuple[list[Measurements], Measuring]:
    """Each ensemble with its thermodynamics, and the means to measure more.

    ``stated`` holds settings, or None for their defaults. Where every side has been measured
    ``earlier``, the first one's settings are the defaults.
    """
    features = checked_features(features)
    stated["features"] = list(features) or None
    defaults = {"hamiltonian": None}
    for spins in reversed(ensembles):
        defaults["hamiltonian"] = spins.provenance.get("hamiltonian", defaults["hamiltonian"])
    if earlier[0] is not None and None not in earlier:
        defaults = vars(earlier[0].settings)
    given = {name: value for name, value in stated.items() if value is not None}
    settings = Settings.of(ensembles[0], **defaults | given)
    measuring = Measuring(Setup.of(ensembles[0], settings), features, workers, progress)
    sides = [_still_valid(*side, settings) for side in zip(ensembles, earlier, strict=True)]
    return [measuring.survey(side) for side in sides], measuring


def as_tested(
    sides: Sequence[Measurements],
    groups: Sequence[Group],
    chosen: Sequence[Sequence[np.ndarray]],
    measuring: Measuring,
) -> tuple[list[Measurements], list[str]]:
    """Both sides with their rounding and the places of their defects made alike; and notes.

    They come with the topology of the ``chosen`` samples, indexed ``[ensemble][condition]``.
    """
    if not groups:
        return list(sides), []
    (real, fake), note = treated_alike([side.spins for side in sides])
    tested = []
    for side, stored, placed, samples in zip(
        sides, (real, fake), (placed_alike(real, fake, groups), fake), chosen, strict=True
    ):
        stale = set() if placed is side.spins else {Stage.THERMODYNAMICS}
        if stored is not side.spins:  # no move changes the topology
            stale |= {Stage.TOPOLOGY, Stage.DIAMETERS}
        parts = {stage: part for stage, part in side.parts.items() if stage not in stale}
        side = measuring.survey(replace(side, spins=placed, parts=parts))
        tested.append(measuring.topology(side, samples))
    return tested, [note] * bool(note)


def training_fingerprints(train: Ensemble, like: Spins, measuring: Measuring) -> np.ndarray:
    """(n, modes) of samples that are read as the real ones were."""
    train, earlier = unpacked(train)
    spins = as_pair(like, train)[1]
    if earlier is not None and (part := earlier.parts.get(Stage.THERMODYNAMICS)):
        return part.values["fingerprint"]
    return measuring.alone("fingerprint", spins)


def _still_valid(spins: Spins, earlier: Measurements | None, settings: Settings) -> Measurements:
    """What was measured of these spins earlier, if anything."""
    if earlier is None:
        return Measurements(spins, settings, {})
    earlier.settings.check_same(settings, spins.source or repr(earlier.spins))
    return earlier.restated(spins)
