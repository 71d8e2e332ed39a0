"""The temperature and the couplings that balance the moves of single spins.

Whether a spin is where it is, or where a move would take it, is a logistic regression on the
terms' changes. Its likelihood is concave, and for Ising spins it is Besag's pseudolikelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers, over_samples
from xytopo.core.spins import Spins
from xytopo.hamiltonians import Hamiltonian
from xytopo.physics.balance.moves import Move, Moves, acceptance, typical_torque
from xytopo.statistics.weights import effective_share, relative_weights, weighted_mean

#: A last Newton step may change the cost ΔH/T of a typical move by this much.
_LINEAR = 0.02
#: From far off, so many sites serve to come close.
_APPROACH_SITES = 2**14
_MOST_STEPS = 30
#: A fit to discrete spins needs so many open moves: ten excitations, or five of Ising spins.
_FEWEST_MOVES = 10


@dataclass(frozen=True, eq=False)
class Scores:
    """The derivatives of each sample's log likelihood by the couplings.

    Attributes
    ----------
    gradient : (n, terms)
    curvature : (n, terms, terms)
    open_moves : (n,)
        Σ a (1 − a), which counts the moves that could go either way.
    """

    gradient: np.ndarray
    curvature: np.ndarray
    open_moves: np.ndarray

    @classmethod
    def none(cls, n: int, terms: int) -> "Scores":
        """Those of no move."""
        return cls(np.zeros((n, terms)), np.zeros((n, terms, terms)), np.zeros(n))

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        """Those of several chunks."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, samples: np.ndarray) -> "Scores":
        return Scores(*(values[samples] for values in vars(self).values()))

    def add(self, move: Move, chance: np.ndarray, beta: np.ndarray) -> None:
        """Count a move that has this acceptance."""
        terms, n = move.changes.shape[:2]
        changes = move.changes.reshape(terms, n, -1).swapaxes(0, 1)
        made = (move.weight * chance).reshape(n, -1)
        variance = made * (1 - chance.reshape(n, -1))
        self.gradient[:] += (beta * (changes @ made[..., None]))[..., 0]
        self.curvature[:] += beta**2 * ((changes * variance[:, None]) @ changes.swapaxes(1, 2))
        self.open_moves[:] += variance.sum(axis=1)

    def means(
        self, basis: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The mean curvature by the parameters of ``basis``, its inverse, and the open moves."""
        curvature = basis.T @ np.average(self.curvature, axis=0, weights=weights) @ basis
        inverse = np.linalg.pinv(curvature, rcond=1e-11, hermitian=True)
        return curvature, inverse, float(np.average(self.open_moves, weights=weights))


class Fit:
    """Fits to samples with temperatures, counted by their weights.

    Parameters
    ----------
    scores : Scores
        At the Hamiltonian's own couplings. If these are about right, no others are needed.
    """

    def __init__(
        self, spins: Spins, hamiltonian: Hamiltonian, scores: Scores, workers: Workers = None
    ) -> None:
        self.spins, self.hamiltonian, self.scores, self.workers = (
            spins,
            hamiltonian,
            scores,
            workers,
        )
        self.given = np.array(list(hamiltonian.couplings.values()))

    def temperature_ratio(self) -> Estimate:
        """The temperature that fits over the labelled one, with the couplings as given.

        Infinite if the samples are no more ordered than random ones, negative if they have the
        opposite order, and NaN if they do not say.
        """
        ((scale, error),) = self._solve(self.given[:, None], np.ones(1))
        if -3 * error <= scale <= 0:
            return Estimate(np.inf, np.nan)
        return Estimate(float(1 / scale), float(error / scale**2))

    def couplings(self) -> dict[str, Estimate]:
        """All couplings together, at the labelled temperature."""
        found = self._solve(np.eye(len(self.given)), self.given)
        return {
            name: Estimate(*map(float, row))
            for name, row in zip(self.hamiltonian.couplings, found, strict=True)
        }

    def _solve(self, basis: np.ndarray, start: np.ndarray) -> np.ndarray:
        """(p, 2) values and errors of parameters that ``basis`` turns into couplings."""
        everything = np.arange(len(self.spins))
        step, errors, size = _newton_step(self.spins, self.scores, basis)
        at, scores = start, self.scores
        if size > _LINEAR:
            few = everything[:: max(1, len(everything) * self.spins.n_sites // _APPROACH_SITES)]
            for samples in (self.spins[few], self.spins)[len(few) == len(everything) :]:
                for _ in range(_MOST_STEPS):
                    # A whole step overshoots where the likelihood is flat.
                    at = at + np.nan_to_num(step) * min(1, 1 / max(size, _LINEAR))
                    scores = self._scores(samples, basis @ at)
                    step, errors, size = _newton_step(samples, scores, basis)
                    if size <= _LINEAR:
                        break
                else:  # the likelihood has no maximum, as for a ground state
                    if samples is self.spins or len(few) >= 16:
                        return np.full((len(start), 2), np.nan)
        found = np.column_stack([at + step, errors])
        if self.hamiltonian.states is not None:
            found[_telling_moves(self.spins, scores, basis) < _FEWEST_MOVES] = np.nan
        return found

    def _scores(self, spins: Spins, couplings: np.ndarray) -> Scores:
        torque = typical_torque(self.hamiltonian, spins.grid)
        score = partial(_scores, self.hamiltonian, torque, couplings)
        return Scores.join(list(over_samples(score, spins, self.workers)))


def _scores(hamiltonian: Hamiltonian, torque: float, couplings: np.ndarray, spins: Spins) -> Scores:
    moves, scores = Moves(spins, hamiltonian, torque), Scores.none(len(spins), len(couplings))
    for move in moves.small():
        cost = moves.beta * move.energy(couplings)
        scores.add(move, acceptance(cost), moves.beta)
    return scores


def _newton_step(
    spins: Spins, scores: Scores, basis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The step and its errors, NaN where unknown, and how much it changes a typical cost."""
    weights = None if spins.log_weights is None else relative_weights(spins.log_weights)
    curvature, inverse, open_moves = scores.means(basis, weights)
    step, errors = weighted_mean(scores.gradient @ basis @ inverse, weights, spins.chain)
    size = np.sqrt(max(step @ curvature @ step, 0) / open_moves) if open_moves else 0.0
    known = np.abs(np.diag(inverse @ curvature) - 1) < 1e-3
    return np.where(known, step, np.nan), np.where(known, errors, np.nan), float(size)


def _telling_moves(spins: Spins, scores: Scores, basis: np.ndarray) -> np.ndarray:
    """(p,) how many open moves tell each parameter from the others.

    An error comes from the scatter of the excitations, and a handful of them shows none.
    """
    logs = np.zeros(len(spins)) if spins.log_weights is None else spins.log_weights
    curvature, inverse, open_moves = scores.means(basis, relative_weights(logs))
    inflation = np.maximum(np.diag(curvature) * np.diag(inverse), 1)
    return len(spins) * effective_share(logs) * open_moves / inflation
