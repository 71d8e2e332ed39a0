"""Plots of spins, their topology and their statistics. The report is made of these.

Each function draws on the matplotlib Axes ``ax``, or on a new figure, and returns the Axes.
"""

import lazy_loader

# matplotlib loads with the first plot, so the terminal summary can use `captions` without it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
