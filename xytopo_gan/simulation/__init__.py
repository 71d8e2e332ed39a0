"""Defect patterns, ground states, Monte Carlo samplers and data sets. No torch."""
