"""Hamiltonians as text, for commands and files, and the one that an ensemble is judged by."""

import inspect

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.hamiltonians.models import XY, Clock, Heisenberg, Ising
from xytopo.hamiltonians.terms import Hamiltonian

#: A Hamiltonian, or its text, such as ``"xy:jx=1.2,nematic=0.3"``.
HamiltonianLike = Hamiltonian | str

_MODELS = {model.family: model for model in (XY, Heisenberg, Ising, Clock)}


def parse(text: HamiltonianLike) -> Hamiltonian:
    """The Hamiltonian that a text names: a model, then any couplings that are not its defaults.

    >>> parse("xy:jx=1.2,nematic=0.3"), parse("Clock: q = 6")
    (XY(jx=1.2, nematic=0.3), Clock(q=6))
    """
    if isinstance(text, Hamiltonian):
        return text
    if not isinstance(text, str):
        raise InputError(f'hamiltonian must be a Hamiltonian or a text like "xy", not {text!r}')
    family, _, listed = (part.strip() for part in text.lower().partition(":"))
    if family == Hamiltonian.family:
        raise InputError(
            f"the Hamiltonian {text!r} has terms of its own, which no text holds: "
            "pass it as hamiltonian=, or name another with --hamiltonian"
        )
    if family not in _MODELS:
        raise InputError(
            f"there is no Hamiltonian {family!r}: give one of {', '.join(_MODELS)}, "
            "with any couplings after a colon, as in xy:jx=1.2,nematic=0.3"
        )
    known = inspect.signature(_MODELS[family]).parameters
    arguments: dict = {}
    for pair in filter(str.strip, listed.split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if name not in known or name in arguments:
            raise InputError(f"{family} takes {', '.join(known)}, each once: not {pair.strip()!r}")
        try:
            arguments[name] = int(value) if name == "q" else float(value)
        except ValueError:
            kind = "a whole number" if name == "q" else "a number"
            raise InputError(f"{name} must be {kind}, as in {name}=2, not {value!r}") from None
    if "q" in known and "q" not in arguments:
        raise InputError("a clock model needs its number of states, as in clock:q=6")
    return _MODELS[family](**arguments)


def resolve(spins: Spins, hamiltonian: HamiltonianLike | None = None) -> Hamiltonian:
    """The Hamiltonian that is given, or else the stored one, or else plain exchange with J = 1."""
    if hamiltonian is None:
        hamiltonian = spins.provenance.get("hamiltonian")
    if hamiltonian is None:
        return XY() if spins.planar else Heisenberg()
    hamiltonian = parse(hamiltonian)
    hamiltonian.check(spins)
    return hamiltonian


def attach(spins: Spins, hamiltonian: HamiltonianLike | None) -> Spins:
    """The spins with a Hamiltonian in their provenance, which files store as its text.

    >>> import numpy as np
    >>> resolve(attach(Spins(np.zeros((1, 4, 4))), "ising:field=0.1"))
    Ising(field=0.1)
    """
    if hamiltonian is None:
        return spins
    found = resolve(spins, hamiltonian)
    # Terms of the user's own stay at hand for as long as the spins are in memory.
    kept = found if found.family == Hamiltonian.family else str(found)
    return spins.replace(provenance={**spins.provenance, "hamiltonian": kept})
