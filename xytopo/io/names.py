"""What people call the columns of a table, the arrays of a file and their axes."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.io.options import Options, option

_SYNONYMS = {
    "x": "x ix nx col cols column columns xc width w lon longitude",
    "y": "y iy ny row rows yc height h lat latitude",
    "z": "z iz nz layer",
    "frame": "frame step time timestep sweep mcs iteration iter sample snapshot config "
    "configuration run replica seed page",
    "site": "site sites",
    "component": "component components comp vdims vector xyz",
    "angle": "angle angles ang phase orientation azimuth director psi ψ spin spins",
    "theta": "theta θ polar polarangle",
    "phi": "phi φ ϕ",
    "mx": "mx sx spx spinx magx magnetizationx magnetisationx u cos costheta cosphi re real",
    "my": "my sy spy spiny magy magnetizationy magnetisationy v sin sintheta sinphi im imag",
    "mz": "mz sz spz spinz magz magnetizationz magnetisationz",
    "qxx": "q11 cos2theta cos2phi",
    "qxy": "q12 sin2theta sin2phi",
    "temperature": "temperatures temp kt",
    "beta": "beta β",
    "log_weights": "logweight logw",
    "skip": "",
}

#: Names that mean one thing for an axis, and another for a column or an array.
_OFF_AXES = {"nx": "mx", "ny": "my", "nz": "mz", "w": "mz", "h": "", "height": "", "width": ""}

#: The sets of roles that make a spin, the most telling first.
SPIN_FORMS = [("mx", "my", "mz"), ("theta", "phi"), ("angle",), ("theta",), ("phi",)]
SPIN_FORMS += [("mx", "my"), ("qxx", "qxy")]
SPIN_ROLES = {role for form in SPIN_FORMS for role in form}

_ROLES = {word: role for role, words in _SYNONYMS.items() for word in [role, *words.split()]}
_UNIT = re.compile(r"(?i)\s*[(\[](.*)[)\]]$|[ _/](deg\w*|m?rad\w*|turns|pi|[nuµ]?m|px)$|(°)$")
_UNITS: dict[str, str | float] = {
    "deg|°": "degrees",
    "rad": "radians",
    "mrad": 2000 * np.pi,
    "turn|cycle|rev|2 ?(pi|π)": "turns",
    "pi$|π": 2,
}

#: What may stand beside the name of a coordinate or a frame, as in row_idx.
_FILLERS = re.compile(r"position|pos|coordinate|coord|index|idx|number|num|dim|axis|id$")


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
    role = _ROLES.get(word) or next((each for each in LABELS if each.replace("_", "") == word), "")
    words = re.findall(r"[^\W_]+", bare.lower())
    if role or not words:
        return role
    if (role := _ROLES.get(_FILLERS.sub("", word), "")) in ("x", "y", "z", "frame", "site"):
        return role
    if words[0] in ("cos", "sin", "re", "im", "real", "imag") and "2" not in word:
        return _ROLES[words[0]]
    roles = {_ROLES.get(each) for each in words}  # as in spin_angle or theta_angle
    return str(max(roles, key=str)) if roles <= {"angle", "theta", "phi"} else ""


def units_of(text: str) -> str | float | None:
    """The unit of angles that this text spells, if any."""
    return next((_UNITS[each] for each in _UNITS if re.match(each, text.strip().lower())), None)


def unit_in(name: str) -> str:
    """The unit at the end of a name, as it is spelt there."""
    return "".join(found.groups("")) if (found := _UNIT.search(name.strip())) else ""


def in_axis_order(columns: list[int], names: tuple[str, ...]) -> list[int] | None:
    """Columns such as vy and vx, or S2 and S1, by their axis. None if their names show no order."""
    ordered = sorted(columns, key=lambda i: names[i].lower())
    letters = zip(*(names[i].lower() for i in ordered), strict=False)
    differences = ["".join(each) for each in letters if len(set(each)) > 1]
    if not any(names[i] for i in columns):
        return columns
    known = len(differences) == 1 and (
        differences[0].isdigit() or differences[0] in "xyz"[: len(columns)]
    )
    return ordered if known or differences == ["cr"] else None


def spin_form(roles: Collection[str]) -> tuple[str, ...]:
    """Those of these roles that make a spin."""
    return next((form for form in SPIN_FORMS if all(role in roles for role in form)), ())


def combine(
    form: tuple[str, ...], values: np.ndarray, names: list[str | int], units: str | float | None
) -> np.ndarray:
    """(..., c) spins from (..., roles) numbers: θ and φ give a vector, a Q tensor its director."""
    if form == ("qxx", "qxy"):
        return np.arctan2(values[..., 1:], values[..., :1]) / 2
    return _from_sphere(values, names, units) if form == ("theta", "phi") else values


def settings_of(form: tuple[str, ...], units: str) -> dict[str, Any]:
    """What `Stored` says of spins that were combined from these roles, in these units."""
    return {"units": "radians", "symmetry": "nematic"} if "qxx" in form else {"units": units}


def _from_sphere(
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
