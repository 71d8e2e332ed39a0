"""Exact identities of the Boltzmann distribution, all from detailed balance.

Take a move s → s′ with its inverse, accepted with the heat-bath probability
a = 1 / (1 + exp(ΔH/T)). In equilibrium, moves change no average, so for any quantity φ

    ⟨ Σ_moves a · (φ(s) − φ(s′)) ⟩ = 0.

The sum is the *excess* of φ in a sample. For an Ising spin this is Callen's identity, and for small
turns the configurational temperature. It holds exactly for any Hamiltonian, lattice and step. For
pinned defects, a move that would change a charge has a = 0.
"""
