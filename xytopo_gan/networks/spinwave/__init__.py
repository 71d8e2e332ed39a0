"""A generator built on spin waves, for any lattice and any pattern of defects."""
