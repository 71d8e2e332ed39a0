"""From defects back to spins with a trained network: raw, or corrected to the exact ensemble."""
