"""Defects as particles: where they are, which are pairs, and how they move."""
