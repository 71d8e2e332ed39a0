"""What a caller hands over, as `Measurements` with one set of settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xytopo.core.parallel import Workers
from xytopo.io.joining import check_alike
from xytopo.io.pairs import read_side
from xytopo.measures.census import Whole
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
    measured = given if isinstance(given, Measurements) else stored_measurements(given)
    return (given, None) if measured is None else (measured.spins, measured)


def measuring_for(
    ensembles: Sequence[Whole],
    earlier: Sequence[Measurements | None],
    features: Features | None,
    workers: Workers,
    progress: bool,
    **stated: Any,
) -> Measuring:
    """The means to measure these ensembles alike.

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
    return Measuring(Setup.of(ensembles[0], settings), features, workers, progress)


def held(whole: Whole, earlier: Measurements | None, measuring: Measuring) -> Measurements:
    """An ensemble with what is known of it so far."""
    if earlier is None:
        return measuring.hold(whole)
    earlier.settings.check_same(measuring.setup.settings, whole.source or repr(earlier.spins))
    return measuring.current(earlier).restated(whole)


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
        census = None if stale else side.census
        side = measuring.survey(replace(side, spins=placed, parts=parts, census=census))
        tested.append(measuring.topology(side, samples))
    return tested, [note] * bool(note)


def known_fingerprints(
    real: Measurements, train: Ensemble | None, measuring: Measuring
) -> np.ndarray | None:
    """Of all that may have been copied, beyond the real samples at hand."""
    found = [real.census.samples["fingerprint"]] if real.census else []
    train, earlier = unpacked(train)
    if train is not None:
        model = measuring.setup.settings.hamiltonian
        whole = read_side("train", train, True, like=real.spins, hamiltonian=model)
        check_alike(real.spins, whole, ("real", whole.source or "train"))
        if earlier and earlier.census:
            found.append(earlier.census.samples["fingerprint"])
        else:
            found.append(measuring.alone("fingerprint", whole))
    return np.concatenate(found) if len(found) > 1 else next(iter(found), None)
