"""The errors that are no fault of the program. Commands print them as one line."""


class InputError(ValueError):
    """Input that cannot be used as given. The message names the cause and the way out."""


class WriteError(InputError):
    """A file could not be written after all, as when the disk has filled up meanwhile."""


class ClusterError(RuntimeError):
    """A Dask cluster could not finish the work."""
