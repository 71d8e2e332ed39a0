"""From a network's samples to exact ones: sweeps where they are seen to suffice, else simulation.

Exact sweeps leave the Boltzmann distribution as it is, and a chain that has forgotten its start
has forgotten the network's errors. `evidence` tells whether it has.
"""

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo_gan.generation.evidence import (
    LONE_RECORDS,
    Block,
    have_forgotten,
    sweep_apart,
    sweep_together,
)
from xytopo_gan.generation.request import Request, sectors_of
from xytopo_gan.simulation.sampling import simulate
from xytopo_gan.simulation.sweeps import LANES
from xytopo_gan.simulation.tempering import THAWED

#: The sweeps of each attempt at a condition. With more, the simulator would be quicker.
ATTEMPTS = (12, 36)


class Correction:
    """Corrects a request's samples. A *condition* is the indices of those that share all labels.

    Attributes
    ----------
    lone : (n,) bool
        The samples that are warm, and have too few others in their condition to compare with.
    sweeps : (n,) int
        Those that each sample has had.
    handed_over : (n,) bool
        Which samples the simulator has replaced.
    """

    def __init__(
        self, request: Request, stream: np.random.SeedSequence, workers: Workers, progress: bool
    ) -> None:
        self.request, self.stream, self.workers, self.progress = request, stream, workers, progress
        self.sweeps, self.handed_over = np.zeros(len(request), int), np.zeros(len(request), bool)
        # Shifted copies of a pattern are one condition, with a vortex at the origin.
        first = request.defects.reshape(len(request), -1).argmax(1)
        self._origins = np.stack(np.unravel_index(first, request.shape), axis=1)
        self._kind = self._kinds()
        cold = (request.temperature < THAWED) & (request.defects.any(axis=(1, 2)) | request.twisted)
        self.lone = ~cold & (np.bincount(self._kind)[self._kind] < LANES)

    def apply(self, angles: np.ndarray) -> None:
        """Change (n, H, W) angles in place: lone ones side by side, and the rest by condition."""
        self.angles, kind, in_doubt = angles, self._kind, ~self.lone
        in_doubt[self._sweep_apart(np.flatnonzero(self.lone))] = True
        order = np.flatnonzero(in_doubt)[np.argsort(kind[in_doubt], kind="stable")]
        conditions = np.split(order, np.flatnonzero(np.diff(kind[order], prepend=-1)))[1:]
        for sweeps in ATTEMPTS:
            conditions = self._sweep_together(conditions, sweeps)
        for condition in conditions:
            self._hand_over(condition)

    def _kinds(self) -> np.ndarray:
        """(n,) numbers that are equal for samples of one condition."""
        request = self.request
        known: dict[bytes, int] = {}
        numbers = np.column_stack([request.temperature, request.twist.round(6) + 0.0])
        kinds = np.empty(len(request), int)
        for part in chunks(len(request), request.defects[0].size):
            keys = zip(self._centred(request.defects, part), numbers[part], strict=True)
            kinds[part] = [known.setdefault(a.tobytes() + b.tobytes(), len(known)) for a, b in keys]
        return kinds

    def _sweep_apart(self, samples: np.ndarray) -> np.ndarray:
        """Returns the samples whose own record casts doubt on them."""
        if not (parts := _in_lanes(samples)):
            return samples
        blocks = (self._block(part, LONE_RECORDS) for part in parts)
        doubtful = []
        with progress_bar(len(samples), "Correcting", self.progress) as bar:
            for part, (angles, slow) in zip(
                parts, run(sweep_apart, blocks, self.workers), strict=True
            ):
                self._put_back(part, angles, LONE_RECORDS)
                doubtful.append(part[slow])
                bar.update(len(part))
        return np.concatenate(doubtful)

    def _sweep_together(self, conditions: list[np.ndarray], sweeps: int) -> list[np.ndarray]:
        """Returns the conditions for which so many sweeps are not seen to suffice."""
        if not conditions:
            return []
        blocks = (
            self._block(part, sweeps, scouts=index == 0)
            for condition in conditions
            for index, part in enumerate([condition[:1], *_in_lanes(condition)])
        )
        swept, unsettled = run(sweep_together, blocks, self.workers), []
        with progress_bar(sum(map(len, conditions)), "Correcting", self.progress) as bar:
            for condition in conditions:
                (_, scouts), records = next(swept), []
                for part, (angles, record) in zip(_in_lanes(condition), swept, strict=False):
                    self._put_back(part, angles, sweeps)
                    records.append(record)
                    bar.update(len(part))
                if not have_forgotten(scouts, np.concatenate(records, axis=2)):
                    unsettled.append(condition)
        return unsettled

    def _hand_over(self, condition: np.ndarray) -> None:
        block = self._block(condition[:1], 0)
        wy, wx = sectors_of(block.angles)[0]
        try:
            exact = simulate(
                self.request.shape,
                float(block.temperature[0]),
                len(condition),
                block.defects[0],
                int(block.stream.generate_state(1, np.uint64)[0]),
                sector=(wy, wx),
                workers=self.workers,
                progress=self.progress,
            )
        except InputError as error:
            raise InputError(
                f"the network cannot be trusted with the pattern of sample {condition[0]}, and the "
                f"simulator refuses it ({error}). refine=0 (--refine 0) gives uncorrected samples"
            ) from error
        self._put_back(condition, exact.values, 0)
        self.handed_over[condition] = True

    def _block(self, samples: np.ndarray, sweeps: int, scouts: bool = False) -> Block:
        angles, defects = (self._centred(x, samples) for x in (self.angles, self.request.defects))
        temperature = self.request.temperature[samples]
        return Block(angles, defects, temperature, sweeps, self.stream.spawn(1)[0], scouts)

    def _centred(self, fields: np.ndarray, samples: np.ndarray | slice) -> np.ndarray:
        return _shifted(fields[samples], self._origins[samples])

    def _put_back(self, samples: np.ndarray, angles: np.ndarray, sweeps: int) -> None:
        self.angles[samples] = _shifted(angles, -self._origins[samples])
        self.sweeps[samples] += sweeps


def _in_lanes(samples: np.ndarray) -> list[np.ndarray]:
    return [samples[part] for part in chunks(len(samples), 1, LANES)]


def _shifted(fields: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """(m, H, W) fields, each with the site at its (m, 2) origin moved to (0, 0)."""
    if (origins == origins[0]).all():
        return np.roll(fields, -origins[0], axis=(1, 2))
    m, height, width = fields.shape
    y = (origins[:, :1] + np.arange(height)) % height
    x = (origins[:, 1:] + np.arange(width)) % width
    return fields[np.arange(m)[:, None, None], y[:, :, None], x[:, None]]
