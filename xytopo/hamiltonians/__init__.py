"""Hamiltonians with terms on sites and on the bonds between nearest neighbours."""

from xytopo.hamiltonians.field import Field
from xytopo.hamiltonians.models import XY, Clock, Heisenberg, Ising
from xytopo.hamiltonians.terms import Bond, Hamiltonian, Site
from xytopo.hamiltonians.text import HamiltonianLike, attach, parse, resolve

__all__ = [
    "XY",
    "Bond",
    "Clock",
    "Field",
    "Hamiltonian",
    "HamiltonianLike",
    "Heisenberg",
    "Ising",
    "Site",
    "attach",
    "parse",
    "resolve",
]
