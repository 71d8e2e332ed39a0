"""Numbers and names as a reader wants to see them."""

import math
import unicodedata

#: What stands for a number that has no meaning.
MISSING = "–"

OBSERVABLES = {
    "energy": "Energy",
    "magnetization": "Magnetization",
    "helicity": "Helicity modulus",
    "vortex_density": "Vortex density",
    "skyrmion_number": "Skyrmion number",
    "defect_error": "Defect error",
    "susceptibility": "Susceptibility",
    "connected_susceptibility": "Connected susceptibility",
    "specific_heat": "Specific heat",
    "binder": "Binder cumulant",
}


def title(observable: str) -> str:
    """A feature of the user's keeps its name."""
    return OBSERVABLES.get(observable, observable)


def number(value: float | None, style: str = ".3g") -> str:
    """With a true minus sign, and a dash for NaN."""
    if value is None or not math.isfinite(value):
        return MISSING
    return format(value, f"{'+' * ('+' in style)}z{style.lstrip('+')}").replace("-", "−")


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


def counted(n: int, noun: str) -> str:
    """Such as "1 condition" and "1,200 samples"."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey and a page would hide."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf", "Cs", "Cn") else each
        for each in str(text)
    )
