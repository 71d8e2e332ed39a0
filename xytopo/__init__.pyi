from .errors import InputError as InputError
from .io.arrays import as_spins as as_spins
from .spins import Spins as Spins
from .version import __version__ as __version__
