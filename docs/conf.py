"""Sphinx settings."""

import os

from xytopo.version import __version__

project = "xytopo"
author = "The xytopo developers"
copyright = author
release = __version__

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
exclude_patterns = ["_build", "results/*.md"]  # the benchmarks' tables are included by other pages
default_role = "py:obj"
myst_heading_anchors = 3

os.environ.pop("MPLBACKEND", None)  # any other backend than the notebook's hides the figures
nb_execution_mode = "auto"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_merge_streams = True
nb_output_stderr = "remove"  # the notice that kernels are compiling

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give types with their shapes
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = f"xytopo {release}"
html_static_path = ["_static"]
html_css_files = ["tutorials.css"]
