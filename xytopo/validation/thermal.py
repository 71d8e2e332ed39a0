"""Diagnoses from the energy: a wrong temperature, wrong fluctuations, errors that vary by label."""

from collections.abc import Sequence

import numpy as np

from xytopo.validation.diagnoses import Clue, Diagnosis
from xytopo.validation.sightings import SUSPECT, Case, Sighting


def of_temperature(case: Case, seen: Sighting) -> Clue | None:
    """From the energy or its variance."""
    if seen.measure.of:
        return _of_fluctuations(seen)
    test = case.reading.test
    evidence = test.evidence[seen.conditions[0]] if len(seen.conditions) == 1 else test.common
    # No measure shows a change of temperature more clearly than the energy does.
    clearest = max(np.abs(each.z).max() for each in evidence.values())
    if abs(evidence["energy"].z[0]) < 0.8 * clearest - 2 or of_labels(case):
        return None
    detail = _fitted(case, seen.conditions) or f"their energy is {seen.numbers}"
    cause = "Is the temperature or the coupling in other units, or the noise scaled?"
    roughness = [case.tested[i].roughness for i in seen.conditions]
    if abs(rough := sum(roughness) / np.sqrt(len(roughness))) > max(SUSPECT, 0.2 * abs(seen.z)):
        cause = "But for that energy they are too "
        cause += "rough. Is noise left over?" if rough > 0 else "smooth. Is the output blurred?"
    text = f"The generated samples are too {'hot' if seen.z > 0 else 'cold'}: {detail}. {cause}"
    return abs(seen.z), Diagnosis("temperature", text)


def of_labels(case: Case) -> Clue | None:
    """An error of the energy that varies over the conditions more than it is common to them."""
    test = case.reading.test
    if "energy" not in test.common:
        return None
    z = np.array([each["energy"].z[0] for each in test.evidence])
    common, trend, seen = test.common["energy"].z[0], case.trend("energy"), case.sighting("energy")
    scatter = z @ z - common**2 - (len(z) - 1)
    uneven = seen and scatter > max(common**2, 8 + 4 * np.sqrt(2 * len(z)))
    if not uneven and 2 * trend**2 <= common**2:
        return None
    width, told = 1 + len(z) // 10, []
    for word, sign in (("high", 1), ("low", -1)):
        sums = np.convolve(sign * z, np.ones(width), "same") / np.sqrt(width)
        if sums.max() > 2.5:
            told.append(f"too {word} at {case.conditions[sums.argmax()].label.name}")
    # Other measures show it more clearly only where the z of small conditions levels off.
    strength = 1.2 * max(trend, abs(seen.z) if seen else 0)
    return strength, by_label("energy", f": it is {' and '.join(told)}" if told else "")


def by_label(quantity: str, detail: str = "") -> Diagnosis:
    """The error in a quantity depends on the label."""
    text = (
        f"The error in the {quantity} depends on the label{detail}. Does the generator get each "
        "sample's label, on the scale that it was trained with?"
    )
    return Diagnosis("condition", text)


def _of_fluctuations(seen: Sighting) -> Clue | None:
    if not seen.real > 0:
        return None
    amount, cause = "little", "Is the noise truncated, or each sample normalised?"
    if seen.z > 0:
        amount, cause = "much", "Are several temperatures mixed?"
    text = (
        f"The energy fluctuates too {amount} for one temperature: its variance is "
        f"{seen.fake / seen.real:.0%} of the real one{seen.scope}. {cause}"
    )
    return abs(seen.z), Diagnosis("temperature", text)


def _fitted(case: Case, conditions: Sequence[int]) -> str:
    """The temperature that the energy stands for, by the real side's specific heat."""
    shift = capacity = 0.0
    for i in conditions:
        each, size = case.conditions[i], case.tested[i].size
        if (heat := each.real.observables.get("specific_heat")) and each.label.temperature:
            shift += size * each.differences["energy"].difference / each.label.temperature
            capacity += size * heat.value
    if not capacity > 0 or not -1 < (ratio := shift / capacity) < 3:
        return ""
    if len(conditions) > 1:
        return f"their energy fits temperatures that are {abs(ratio):.1%} off"
    labelled = case.conditions[conditions[0]].label.temperature or 0
    return f"their energy fits T = {labelled * (1 + ratio):.3g}, not {labelled:.3g}"
