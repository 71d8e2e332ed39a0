"""Numbers and names as a reader wants to see them."""

import math

#: What stands for a number that has no meaning.
MISSING = "–"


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
