from .errors import InputError as InputError
from .io.arrays import as_spins as as_spins
from .spins import Spins as Spins
from .topology.filtration import Filtration as Filtration
from .topology.filtration import filtration as filtration
from .version import __version__ as __version__
