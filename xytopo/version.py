"""The version of xytopo and xytopo_gan."""

__version__ = "0.1.0"
