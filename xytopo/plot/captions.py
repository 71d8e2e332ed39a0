"""What quantities are called on axes and in tables."""

from xytopo.geometry.curves import CAPTIONS, Caption

THRESHOLD = "Threshold Θ (rad)"
TEMPERATURE = "Temperature (J/kB)"
PAIR_DISTANCE = "Pair distance (sites)"
DISTANCE = "Distance (sites)"

_CAPTIONS = CAPTIONS | {
    "energy": Caption("Energy", "J per site"),
    "magnetization": Caption("Magnetization", "per site"),
    "helicity": Caption("Helicity modulus", "J"),
    "vortex_density": Caption("Vortex density", "per plaquette"),
    "skyrmion_number": Caption("Skyrmion number"),
    "defect_error": Caption("Defect error", "per site"),
    "susceptibility": Caption("Susceptibility", "1/J"),
    "connected_susceptibility": Caption("Connected susceptibility", "1/J"),
    "specific_heat": Caption("Specific heat", "kB per site"),
    "binder": Caption("Binder cumulant"),
    "correlation": Caption("Correlation function"),
}


def caption(name: str) -> Caption:
    """The label and the unit of an observable or a curve. A user's feature keeps its name."""
    return _CAPTIONS.get(name, Caption(name))
