"""From a column of a map that differs to a diagnosis with its place."""

from dataclasses import replace

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.measures.chunk import Setup
from xytopo.measures.filters import Modes, Place, Pyramid, Waves
from xytopo.measures.maps import Maps
from xytopo.physics.spectra import wave_numbers
from xytopo.validation.diagnoses import CAUSES, Diagnosis, Fault


def describe(
    fault: Fault,
    axis: Maps,
    column: int,
    maps: np.ndarray,
    setup: Setup,
    cores: Place | None = None,
    scope: str = "",
    sized: bool = True,
    bond: float = 0.0,
) -> Diagnosis:
    """Say what a column shows, given the (channels, H, W) ``maps`` of generated minus real.

    A local fault that lies in the ``cores`` is theirs. ``scope`` names the condition. Unless
    the maps are ``sized``, only their signs mean something. ``bond`` is the usual cosine of one.
    """
    number, column, channel, place = axis.locate(column, setup)
    shown, title = maps[number], channel.title
    shift = axis.places_on(setup, shown)[column]
    if axis.filter is Modes:
        return _of_mode(place, shift, wave_numbers(setup.grid.shape).flat[column], setup, scope)
    if issubclass(axis.filter, Pyramid) and cores and cores.sites[place.sites].mean() >= 0.5:
        fault = "core"
    if (
        axis.filter is Waves
        and (waves := wave_numbers(setup.grid.shape)).flat[column % waves.size] < 2
    ):
        fault, place = "local", replace(place, text="one side of a slow drift across the lattice")
    if fault == "seam" and number < 2 and all(setup.grid.periodic):
        place, shown, title = _both_seams(place, maps, number) or (place, shown, title)

    if fault == "periodic_pattern":
        text = f"The generated samples share a periodic pattern, {place}"
        # Single sites are too noisy to show it.
        shown = np.where(
            place.sites, *(shown[sites].mean() for sites in (place.sites, ~place.sites))
        )
    else:
        share = f"{abs(shift) / bond:.1%} " if bond > 0.1 else ""
        subject = {
            "cosine": f"The bonds are {share}{'stiffer' if shift > 0 else 'weaker'}",
            "sine": "The bonds are twisted",
            "spin": "The spins lean",
        }[channel.quantity]
        text = f"{subject} at {place}{', around a defect' * (fault == 'core')}"
    size = f"{abs(shift):.2g} " * sized + f"too {'high' if shift > 0 else 'low'}"
    text += f": the mean {title} is {size} there{scope}. {CAUSES[fault]}"
    return Diagnosis(fault, text, place, map=shown, map_title=title)


def is_long(waves: float, grid: Lattice) -> bool:
    """Whether so many waves across the lattice are few."""
    return waves <= max(2, max(grid.shape) / 8)


def _of_mode(place: Place, shift: float, waves: float, setup: Setup, scope: str) -> Diagnosis:
    size = f"too {'strong' if shift > 0 else 'weak'}{scope}"
    if is_long(waves, setup.grid):
        text = f"The long spin waves that form {place} are {size}. {CAUSES['long_waves']}"
        return Diagnosis("long_waves", text)
    text = f"A periodic pattern whose sign or phase varies, {place}, is {size}."
    return Diagnosis("periodic_pattern", f"{text} {CAUSES['periodic_pattern']}", place)


def _both_seams(place: Place, maps: np.ndarray, axis: int) -> tuple[Place, np.ndarray, str] | None:
    """The two seams as one, if the bonds across the other are off in the same way."""
    seams = np.zeros((2, *maps.shape[1:]), bool)
    seams[0, -1] = seams[1, :, -1] = True
    shifts = [maps[each][seams[each]].mean() for each in (0, 1)]
    if not (place.sites == seams[axis]).all() or shifts[1 - axis] / shifts[axis] < 0.5:
        return None
    shown = np.where(seams[0], maps[0], np.where(seams[1], maps[1], maps[:2].mean(axis=0)))
    return Place("the wrap-around of y and x", seams[0] | seams[1]), shown, "cosine of the bonds"
