"""The filtration, its persistence pairs, diagrams and images."""

import numpy as np

# glibc returns freed memory to the system until it has seen a larger block freed (mallopt(3), the
# dynamic thresholds). Faulting each chunk's arrays in again would double the time of a pairing.
np.empty(31 * 2**20, np.uint8)
