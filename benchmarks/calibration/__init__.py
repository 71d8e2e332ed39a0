"""How often `compare` raises a false alarm, and how often it finds a fault that is there."""
