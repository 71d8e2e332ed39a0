"""Numbers and names as a reader wants to see them."""

import math
import unicodedata

#: What stands for a number that has no meaning.
MISSING = "–"

#: What a measure is, where its name does not say.
MEANINGS = {
    "correlation": "How well two spins at a distance are aligned.",
    "image": "When loops are born, and how long they live.",
    "area": "Plaquettes whose spins differ by at most Θ.",
    "perimeter": "The rim of the plaquettes within Θ.",
    "euler_plaquettes": "Patches minus holes within Θ (Eq. 14).",
    "euler_complex": "Sites − edges + plaquettes within Θ (Eq. 13).",
    "euler_graph": "Sites − edges + plaquettes of a cluster (Eq. 17).",
    "diameter": "The longest shortest path within Θ (Eq. 15).",
    "radius": "A cluster's reach from its centre (Eq. 16).",
    "edge_clusters": "Connected groups of edges within Θ.",
    "plaquette_clusters": "Connected groups of plaquettes within Θ.",
    "betti0": "Groups of sites joined by edges within Θ.",
    "betti1": "Loops of edges within Θ that are not yet filled.",
}


def number(value: float | None, style: str = ".3g") -> str:
    """With a true minus sign, no sign on a zero, and a dash for NaN."""
    if value is None or not math.isfinite(value):
        return MISSING
    text = format(value, style)
    return (text if text.strip("+-0.") else text.lstrip("+-")).replace("-", "−")


def with_error(value: float, error: float) -> str:
    """Rounded to two digits of the error.

    >>> with_error(-1.51384, 0.00021), with_error(0.25, float("nan"))
    ('−1.51384 ± 0.00021', '0.25')
    """
    if not error > 1e-9 * abs(value) or not 1e-12 < error < math.inf:
        return number(value, ".5g")
    decimals = 1 - math.floor(math.log10(error))
    if not -4 <= decimals <= 7:
        return f"{number(value)} ± {number(error, '.2g')}"
    value, error = round(value, decimals), round(error, decimals)
    style = f".{max(decimals, 0)}f"
    return f"{number(value, style)} ± {number(error, style)}"


def percent_of(size: float, whole: float) -> str:
    """The length of a bar, for a style sheet."""
    return f"{min(abs(size) / whole, 1) if math.isfinite(size) else 0:.0%}"


def counted(n: int, noun: str) -> str:
    """Such as "1 condition" and "1,200 samples"."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey and a page would hide."""
    if (text := str(text)).isprintable():
        return text
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf", "Cs", "Cn") else each
        for each in text
    )
