"""What a caller hands over, as `Measurements` with one set of settings."""

from collections.abc import Sequence
from typing import Any

from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.io.paths import is_paths
from xytopo.measures.chunk import Setup
from xytopo.measures.features import Features, checked_features
from xytopo.measures.measurements import Measurements, stored_measurements
from xytopo.measures.measuring import Measuring
from xytopo.measures.settings import Settings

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


def _still_valid(spins: Spins, earlier: Measurements | None, settings: Settings) -> Measurements:
    """What was measured of these spins earlier, if anything."""
    if earlier is None:
        return Measurements(spins, settings, {})
    earlier.settings.check_same(settings, spins.source or repr(earlier.spins))
    return earlier.restated(spins)
