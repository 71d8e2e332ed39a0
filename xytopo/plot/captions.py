"""What quantities are called on axes and in tables."""

from xytopo.geometry.curves import Caption
from xytopo.measures.catalogue import catalogue

THRESHOLD = "Threshold Θ (rad)"
TEMPERATURE = "Temperature (J/kB)"
PAIR_DISTANCE = "Pair distance (sites)"
DISTANCE = "Distance (sites)"

#: The observables that are no mean of a measure.
_DERIVED = {
    "susceptibility": Caption("Susceptibility", "1/J"),
    "connected_susceptibility": Caption("Connected susceptibility", "1/J"),
    "specific_heat": Caption("Specific heat", "kB per site"),
    "binder": Caption("Binder cumulant"),
}


def caption(name: str) -> Caption:
    """The label and the unit of an observable or a curve. A user's feature keeps its name."""
    if measure := catalogue().get(name):
        return Caption(measure.title, measure.unit)
    return _DERIVED.get(name, Caption(name))
