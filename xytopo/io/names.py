"""What people call the columns of a table, the arrays of a file and their axes."""

import re
from collections.abc import Collection

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.io.options import Options, option

_SYNONYMS = {
    "x": "x ix nx col cols column columns posx xpos xcoord xindex width w lon longitude",
    "y": "y iy ny row rows posy ypos ycoord yindex height h lat latitude",
    "z": "z iz nz posz zpos zcoord layer",
    "frame": "frame step time timestep sweep mcs iteration iter sample snapshot config "
    "configuration run replica page",
    "component": "component components comp vdims vector xyz",
    "angle": "angle angles phase orientation azimuth director psi ψ spin spins",
    "theta": "theta θ polar polarangle",
    "phi": "phi φ ϕ",
    "mx": "mx sx spinx magx magnetizationx magnetisationx u cos costheta cosphi re real",
    "my": "my sy spiny magy magnetizationy magnetisationy v sin sintheta sinphi im imag",
    "mz": "mz sz spinz magz magnetizationz magnetisationz",
    "temperature": "temperatures temp kt",
    "beta": "beta β",
    "log_weights": "logweight logw",
    "skip": "",
}

#: Names that mean one thing for an axis, and another for a column or an array.
_OFF_AXES = {"nx": "mx", "ny": "my", "nz": "mz", "w": "mz", "h": "", "height": "", "width": ""}

#: The sets of roles that make a spin, the most telling first.
SPIN_FORMS = [("mx", "my", "mz"), ("theta", "phi"), ("angle",), ("theta",), ("phi",), ("mx", "my")]
SPIN_ROLES = {role for form in SPIN_FORMS for role in form}

_ROLES = {word: role for role, words in _SYNONYMS.items() for word in [role, *words.split()]}
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[ _/](deg|degrees?|rad|radians?|[nuµ]?m|px)$|(°)$", re.I)


def role_of(name: str, *, axis: bool = False) -> str:
    """What a name stands for, in any letter case and with any unit; or nothing.

    >>> role_of("M_x (A/m)"), role_of("Theta_deg"), role_of("T"), role_of("energy")
    ('mx', 'theta', 'temperature', '')
    """
    bare = _UNIT.sub("", name.strip())
    word = re.sub(r"[\W_]", "", bare).lower()
    if bare == "T":
        return "temperature"
    if word in _OFF_AXES and not axis:
        return _OFF_AXES[word]
    return _ROLES.get(word) or next((name for name in LABELS if name.replace("_", "") == word), "")


def units_of(text: str, *, in_name: bool = False) -> str | None:
    """Degrees or radians, if this text, or the end of this name, says so."""
    if in_name:
        text = "".join(found.groups("")) if (found := _UNIT.search(text.strip())) else ""
    spellings = {"degrees": ("deg", "°"), "radians": ("rad",)}
    return next((units for units in spellings if text.lower().startswith(spellings[units])), None)


def in_axis_order(columns: list[int], names: tuple[str, ...]) -> list[int]:
    """Columns such as vy and vx, whose names differ only in the axis, sorted by that."""
    alike = len({re.sub("[xyz]", "", names[i].lower()) for i in columns}) == 1
    return sorted(columns, key=lambda i: names[i].lower()) if alike else columns


def spin_form(roles: Collection[str]) -> tuple[str, ...]:
    """Those of these roles that make a spin."""
    return next((form for form in SPIN_FORMS if all(role in roles for role in form)), ())


def from_sphere(
    angles: np.ndarray, names: list[str | int], units: str | float | None
) -> np.ndarray:
    """(..., 3) vectors from (..., 2) angles θ, from the z axis, and φ, about it."""
    theta, phi = np.moveaxis(angles * (2 * np.pi / Options(units=units).full_turn), -1, 0)
    if (np.abs(theta - np.pi / 2) > 1.002 * np.pi / 2).any():
        swapped = {"theta": names[1], "phi": names[0]}
        ways = [option("units", "degrees")] if np.nanmax(np.abs(angles)) > 7 and not units else []
        ways += [option("columns", swapped)] if (np.abs(phi - np.pi / 2) <= 1.572).all() else []
        raise InputError(
            f"θ, in {names[0]!r}, is no angle from the z axis, from 0 to π: pass "
            + ", or ".join([*ways, f"{option('columns', {'angle': names[0]})} for planar spins"])
        )
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)


def as_label(role: str, values: np.ndarray) -> tuple[str, np.ndarray]:
    """The name and the values of the label that numbers in this role give."""
    with np.errstate(divide="ignore"):
        return ("temperature", 1 / values.astype(float)) if role == "beta" else (role, values)


def is_label(role: str) -> bool:
    """Whether this role gives a label with one number for each sample."""
    return role == "beta" or (role in LABELS and LABELS[role].place is None)
