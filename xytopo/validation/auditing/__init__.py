"""Is an ensemble the Boltzmann distribution of its Hamiltonian? No reference is needed."""
