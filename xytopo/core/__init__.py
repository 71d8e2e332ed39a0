"""What everything else stands on: spins on their lattice, errors, kernels and the parallel map."""
