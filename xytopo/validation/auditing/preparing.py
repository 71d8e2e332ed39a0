"""The spins and the Hamiltonian as an audit needs them."""

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.hamiltonians import Field, Hamiltonian, Ising, attach, resolve
from xytopo.validation.storage import COARSEST_STEP


def prepared(spins: Spins) -> tuple[Spins, Hamiltonian]:
    """Refuse what cannot be audited. Discrete spins that were rounded get their exact states."""
    if spins.temperature is None:
        raise InputError("an audit needs a temperature: pass temperature= (--temperature)")
    if len(spins) < 2:
        raise InputError(
            f"{spins.source or 'spins'}: an audit needs many configurations, and this is one. "
            "If it holds flat rows, pass shape=(H, W) (--shape H W)"
        )
    if not spins.grid.bonds.any():
        raise InputError("an audit needs neighbours, and no two sites of this lattice are")
    is_ising = "hamiltonian" not in spins.provenance and _is_ising(spins)
    hamiltonian = Ising() if is_ising else resolve(spins)
    if hamiltonian.states is not None:
        spins = _on_states(spins, hamiltonian)
    return attach(spins, hamiltonian), hamiltonian


def _is_ising(spins: Spins) -> bool:
    """Whether spins point along x or against it, and both occur."""
    if not spins.planar or spins.symmetry == "nematic":
        return False
    some = Field.of(spins[:: max(1, len(spins) // 64)]).components[..., spins.grid.sites]
    return bool(np.abs(some[1]).max() < 1e-6 and np.ptp(some[0]) > 1)


def _on_states(spins: Spins, hamiltonian: Hamiltonian) -> Spins:
    assert hamiltonian.states is not None
    step, sites = spins.space.period / hamiltonian.states, spins.grid.sites
    values = spins.values
    if not hamiltonian.direction_matters(spins.grid):  # a sample may have been turned as a whole
        first = values[:, sites][:, :1, None]
        offset = first - step * np.rint(first / step)
        values = values - np.where(np.abs(offset) < COARSEST_STEP / 2, 0, offset)
    exact = step * np.rint(values / step)
    off = np.abs(values - exact) * sites
    if off.max() > min(COARSEST_STEP, step / 4):
        sample, y, x = np.unravel_index(off.argmax(), off.shape)
        raise InputError(
            f"the Hamiltonian {hamiltonian} has {hamiltonian.states} states, and sample {sample} "
            f"lies {off.max():.2g} rad from the nearest at (y={y}, x={x}): check the units"
        )
    return spins.replace(values=step * (np.rint(values / step) % hamiltonian.states))
