"""Defects, thermodynamic observables and correlations."""
