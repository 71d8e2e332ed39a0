"""Whether the spins of an ensemble prefer a direction or an axis, and whether two agree in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.physics.harmonics import harmonic_orders
from xytopo.statistics.autocorrelation import integrated_time
from xytopo.statistics.columns import ROUNDING
from xytopo.validation.decorrelation import Series

#: Standard errors that show a preference. Of even ensembles, under one in a thousand has as many.
CRITICAL = 4.5
#: A mean direction of this length is taken for a convention, such as a first spin at 0.
_FIXED = 0.6
#: Another temperature alone may make a preference weaker or stronger by this share.
_STRENGTH = 0.2
#: Smaller conditions are read together, and still fewer independent directions not at all.
_ALONE, _FEWEST = 64, 10
#: A chain's error comes from so many batches, times a factor for their few degrees of freedom.
_BATCHES, _FEW_BATCHES_FACTOR = 8, 1.7


@dataclass(frozen=True, eq=False)
class Preference:
    """The means of the `harmonics`, and their errors, as (sets of conditions, k) arrays.

    ``orders`` (k,) are those of the harmonics. ``wanders`` says that the direction of a sample is
    correlated with that of the next.
    """

    mean: np.ndarray
    error: np.ndarray
    orders: np.ndarray
    wanders: bool

    @classmethod
    def of_sides(
        cls, series: Sequence[Sequence[Series]], planar: bool, discrete: bool
    ) -> list["Preference"]:
        """For each ensemble, from its series under each condition."""
        alone = [min(map(len, sides)) >= _ALONE for sides in series]
        sets = [[i] for i in np.flatnonzero(alone)] + [np.flatnonzero(np.logical_not(alone))]
        found = []
        for side in zip(*series, strict=True):
            parts = [_means([side[i] for i in each]) for each in sets if len(each)]
            mean, error, wanders = map(np.array, zip(*parts, strict=True))
            orders = harmonic_orders(2 if planar else 3)
            if planar and discrete:  # every state of a q-state clock has the same q-th harmonic
                lengths = np.hypot(*mean.reshape(len(mean), 2, -1, 2)[:, 1].T).min(axis=1)
                error[:, (lengths[orders - 1] > 0.999) & (orders > 1)] = np.inf
            found.append(cls(mean, error, orders, bool(wanders.any())))
        return found

    @property
    def z(self) -> np.ndarray:
        """(k,) how clearly each harmonic is not 0, in the clearest set."""
        return np.abs(self.mean / self.error).max(axis=0)

    @property
    def exists(self) -> bool:
        """Whether any direction or axis is preferred, beyond what autocorrelation explains."""
        return bool(self.z.max() > CRITICAL + np.log(len(self.mean)) / CRITICAL)

    @property
    def length(self) -> float:
        """That of the mean direction of the magnetization, in the set where it is longest."""
        dipole = np.flatnonzero(self.orders[: len(self.orders) // 2] == 1)
        return float(np.linalg.norm(self.mean[:, dipole], axis=1).max())

    @property
    def order(self) -> int:
        """The lowest harmonic that shows the preference about as clearly as any."""
        return int(self.orders[self.z >= min(self.z.max() / 2, 2 * CRITICAL)].min())

    @property
    def leans(self) -> bool:
        """Whether the mean spin may not be 0: it has a direction, or a chain moves it slowly."""
        return self.wanders or bool(self.z[self.orders == 1].max() > CRITICAL - 1)

    @property
    def is_convention(self) -> bool:
        """Whether all samples point much the same way, as when a generator fixes the angle."""
        return self.length > _FIXED

    def disagreement(self, other: "Preference") -> float:
        """By how many standard errors another ensemble fails to share it, or else 0.

        It shares it if its harmonics of the same order point the same way, about as strongly.
        """
        if not self.exists:
            return 0.0
        shape, columns = (len(self.mean), 2, -1), self.orders == self.order
        ours, theirs, errors = (
            each[:, columns].reshape(shape)
            for each in (self.mean, other.mean, np.hypot(self.error, other.error))
        )
        weighted = ours / errors**2
        along = np.sum(weighted * theirs, axis=2) / (np.sum(weighted * ours, axis=2) + ROUNDING)
        nearest = ours * along.clip(1 - _STRENGTH, 1 + _STRENGTH)[..., None]
        z = float(np.abs((theirs - nearest) / errors).max())
        return z if z > CRITICAL - 1 + np.log(len(self.mean)) / CRITICAL else 0.0


def _means(conditions: Sequence[Series]) -> tuple[np.ndarray, np.ndarray, bool]:
    parts = []
    for each in conditions:
        order = np.argsort(each.chain, kind="stable")
        order = order if each.log_weights is None else each.kept
        parts.append(each.values["global_direction"][order[~(each.wild | each.burn_in)[order]]])
    values = np.concatenate(parts, dtype=float)
    n, unknown = len(values), np.full(values.shape[1], np.inf)
    if n < _FEWEST:
        return np.zeros_like(unknown), unknown, False
    mean, spread = values.mean(axis=0), values.std(axis=0, ddof=1)
    # No harmonic is slower than the first two, which a chain's direction carries.
    times = integrated_time(values[:, :4]) * (spread[:4] > 10 * ROUNDING)
    time = max(1.0, times.max())
    error = spread * np.sqrt(time / n) * (1 + 5 / n)
    if wanders := time > 1.5 + 10 / np.sqrt(n):
        batches = np.array([batch.mean(axis=0) for batch in np.array_split(values, _BATCHES)])
        error = np.maximum(error, batches.std(axis=0, ddof=1) / np.sqrt(_BATCHES))
        error = error * _FEW_BATCHES_FACTOR if n > 3 * _FEWEST * time else unknown
    return mean, np.maximum(error, 10 * ROUNDING), bool(wanders)
