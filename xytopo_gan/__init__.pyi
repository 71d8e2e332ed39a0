from .simulation.ground import ground_state as ground_state
from .simulation.patterns import random_pairs as random_pairs
from .simulation.patterns import sectors as sectors
from .simulation.patterns import vortex_pair as vortex_pair
from .simulation.refinement import refine as refine
from .simulation.sampling import simulate as simulate
