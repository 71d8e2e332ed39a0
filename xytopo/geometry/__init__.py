"""Curves over the threshold: Minkowski functionals and the edge graph."""
