"""Reading faults off the identities that fail."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.spins import Spins
from xytopo.measures.chunk import Setup
from xytopo.measures.filters import Place, Waves
from xytopo.physics.balance.excesses import HARMONICS, Identities
from xytopo.physics.spectra import wave_numbers
from xytopo.validation.auditing.couplings import lone_misfit, of_term, with_error
from xytopo.validation.auditing.testing import Outcome
from xytopo.validation.diagnoses import CAUSES, Clue, Diagnosis, around_defects
from xytopo.validation.places import describe, is_long

#: Factors on the evidence of an error that varies with the label, part of which is common to all
#: labels, and on that of rare events, which stays below the evidence of what they cause.
_BY_LABEL, _RARE = 1.5, 1.5
#: A seam is one of the lines too.
_SEAM = 1.3
_CERTAIN = 1e6
#: These are thermometers too, and say something of their own only if they are the clearer ones.
_THERMAL = "large_turns", "vortices"


@dataclass(frozen=True, eq=False)
class Diagnosing:
    """Turns each `Outcome` of an identity that fails into a clue.

    Attributes
    ----------
    fit : mapping of str to Estimate
        Of all samples.
    strata : sequence of (str, float or None, Estimate)
        The name of each, its one temperature, and the ratio of the fitted to the labelled one.
    """

    spins: Spins
    identities: Identities
    setup: Setup
    fit: Mapping[str, Estimate]
    strata: Sequence[tuple[str, float | None, Estimate]]

    def clues(self, failed: Sequence[Outcome]) -> list[Clue]:
        """One for each outcome. A coupling that explains them leads, in the temperature's place."""
        clues = list(self._read(failed))
        term = lone_misfit(self.identities.hamiltonian, self.fit, failed)
        if term is None or not clues:
            return clues
        lead = max(strength for strength, _ in clues), of_term(term, self.fit[term.name])
        return [lead, *(clue for clue in clues if clue[1].fault != "temperature")]

    def _read(self, failed: Sequence[Outcome]) -> Iterator[Clue]:
        """The statistic that matches a fault best is the clearest, but for the factors here."""
        readers: dict[str, Callable[[Outcome], Clue]] = {
            "temperature": self._temperature,
            "trend": self._trend,
            "waves": self._waves,
            "sharp_modes": self._sharp_modes,
            "energy_spread": self._energy_spread,
            "couplings": self._couplings,
            "anisotropy": self._anisotropy,
            "large_turns": self._large_turns,
            "stray_spins": self._stray_spins,
            "vortices": self._vortices,
            "cores": self._cores,
            "harmonics": self._harmonics,
            "global_direction": self._global_direction,
            "currents": self._currents,
            "sectors": self._sectors,
        }
        t = {each.family.name: each.t for each in failed if each.scope.stratum is None}
        for outcome in failed:
            name = outcome.family.name
            if name == "temperature" and _BY_LABEL * abs(t.get("trend", 0)) > abs(outcome.t):
                continue
            if name in _THERMAL and _RARE * abs(t.get("temperature", 0)) > abs(outcome.t):
                continue
            if name in readers or outcome.family.maps:
                strength, diagnosis = readers.get(name, self._map)(outcome)
                if name == "currents":  # spirals of one handedness are in a wrong sector too
                    strength = max(strength, 1.1 * _RARE * t.get("sectors", 0))
                yield strength, diagnosis

    def _clue(self, outcome: Outcome, text: str, factor: float = 1, **rest: Any) -> Clue:
        fault = rest.pop("fault", outcome.family.fault)
        if outcome.scope.stratum is not None:
            text = f"For {self.strata[outcome.scope.stratum][0]}: {text[0].lower()}{text[1:]}"
        return factor * abs(outcome.t), Diagnosis(fault, text, side="", **rest)

    def _temperature(self, outcome: Outcome) -> Clue:
        labelled, ratio = self.strata[outcome.scope.stratum or 0][1:]
        if outcome.scope.stratum is None and len(self.strata) > 1:
            labelled, ratio = None, self.fit["temperature_ratio"]
        cause = "Is the temperature or the coupling in other units, or the noise scaled?"
        # Samples without the Hamiltonian's order fail every identity, and for this one reason.
        if ratio.value < 0:
            text = "The samples fit couplings of the opposite sign. Is the energy's sign reversed?"
            return self._clue(outcome, text, _CERTAIN)
        if ratio.value > 2 and not ratio.error < 0.3 * ratio.value:
            text = (
                "The samples are as disordered as noise. Is the network untrained, or are the "
                "units or the axes misread?"
            )
            return self._clue(outcome, text, _CERTAIN)
        hot = outcome.scope.sums["heat"].sum() > 0 if np.isnan(ratio.value) else ratio.value > 1
        if np.isnan(ratio.value):
            fits = "they fit no temperature"
        elif labelled is None:
            fits = f"they fit {with_error(ratio)} times the labelled temperatures"
        else:
            fitted = Estimate(labelled * ratio.value, labelled * ratio.error)
            fits = f"they fit T = {with_error(fitted)}, not {labelled:.4g}"
        text = f"The samples are too {'hot' if hot else 'cold'}: {fits}. {cause}"
        return self._clue(outcome, text, 1.1)

    def _trend(self, outcome: Outcome) -> Clue:
        known = sorted((r.value, name) for name, _, r in self.strata if not np.isnan(r.value))
        detail = ""
        if len(known) > 1:
            (low, coldest), (high, hottest) = known[0], known[-1]
            detail = (
                f": it is {low:.3g} times the label for {coldest}, and {high:.3g} for {hottest}"
            )
        text = (
            f"The error of the temperature depends on the label{detail}. Does the generator get "
            "each sample's label, on the scale that it was trained with?"
        )
        return self._clue(outcome, text, _BY_LABEL)

    def _waves(self, outcome: Outcome) -> Clue:
        length = self.identities.bands.wavelengths[outcome.column]
        ratio = self._power_ratio(outcome, outcome.column)
        long = is_long(
            0.8 * max(self.spins.lattice) / length, self.spins.grid
        )  # the shell's inner edge
        cause = CAUSES["long_waves"] if long else "Is the output blurred, or is some noise left?"
        text = f"Waves about {length:.3g} sites long are {self._power(ratio)}. {cause}"
        return self._clue(outcome, text, fault="long_waves" if long else "short_waves")

    def _sharp_modes(self, outcome: Outcome) -> Clue:
        bands = self.identities.bands
        along_y, along_x = bands.sharp[outcome.column]
        ratio = self._power_ratio(outcome, len(bands.wavelengths) + outcome.column)
        y, x = np.indices(self.spins.lattice)
        periods = [f"{1 / abs(k):g} along {a}" for k, a in ((along_y, "y"), (along_x, "x")) if k]
        crests = np.cos(2 * np.pi * (along_y * y + along_x * x)) > 1e-9
        place = Place(f"a period of {' and '.join(periods)}", crests)
        text = f"Waves with {place} are {self._power(ratio)}. {CAUSES['periodic_pattern']}"
        return self._clue(outcome, text, place=place)

    def _power_ratio(self, outcome: Outcome, band: int) -> float:
        """Against that of all waves."""
        measured, expected = (outcome.scope.sums[side].sum(0) for side in ("measured", "expected"))
        shells = slice(len(self.identities.bands.wavelengths))
        with np.errstate(divide="ignore", invalid="ignore"):
            return measured[band] / expected[band] * expected[shells].sum() / measured[shells].sum()

    def _power(self, ratio: float) -> str:
        if self.identities.hamiltonian.states or not 0 <= ratio < np.inf:
            return "out of balance with the others"
        return f"too {'weak' if ratio < 1 else 'strong'}: they have {ratio:.0%} of their due power"

    def _energy_spread(self, outcome: Outcome) -> Clue:
        text = (
            "The energy varies too much from sample to sample. Are several temperatures mixed?"
            if outcome.t > 0
            else "The energy varies too little from sample to sample. Is the noise truncated, or "
            "is the energy held fixed?"
        )
        return self._clue(outcome, text)

    def _couplings(self, outcome: Outcome) -> Clue:
        term = self.identities.hamiltonian.terms[outcome.column]
        found = of_term(term, self.fit[term.name])
        return self._clue(outcome, found.text, fault=found.fault)

    def _anisotropy(self, outcome: Outcome) -> Clue:
        pair = ("x", "y") if outcome.column < 2 else ("the rising diagonal", "the falling one")
        better, worse = pair if outcome.t > 0 else pair[::-1]
        fitted = [
            f"{name} = {with_error(self.fit[name])}" for name in ("jx", "jy") if name in self.fit
        ]
        detail = f": they fit {' and '.join(fitted)}" if fitted and outcome.column == 0 else ""
        text = (
            f"The spins are too well aligned along {better}, compared with {worse}{detail}. Do the "
            "kernels, the masks or the order of sampling treat both alike?"
        )
        return self._clue(outcome, text, 1.1)

    def _large_turns(self, outcome: Outcome) -> Clue:
        text = (
            "Too many spins point against their neighbours. Does the output have stray spins?"
            if outcome.t > 0
            else "Too few spins point against their neighbours. Are the tails of the noise cut off?"
        )
        return self._clue(outcome, text)

    def _vortices(self, outcome: Outcome) -> Clue:
        text = (
            "The samples have too many vortices. Does the output have stray spins or branch cuts?"
            if outcome.t > 0
            else "The samples have too few vortices. Can the sampler make them? If they are pinned "
            "or ruled out, give the target as defects."
        )
        return self._clue(outcome, text)

    def _stray_spins(self, outcome: Outcome) -> Clue:
        assert outcome.family.maps is not None and outcome.maps is not None
        place = outcome.family.maps.locate(outcome.column, self.setup)[-1]
        text = (
            f"Spins point against their neighbours too {'often' if outcome.t > 0 else 'rarely'} at "
            f"{place}. Is an output stuck there, or has the network learnt a defect?"
        )
        title = "energy that large turns shed"
        return self._clue(outcome, text, place=place, map=outcome.maps[0], map_title=title)

    def _cores(self, outcome: Outcome) -> Clue:
        state = [
            ("fluctuate too little", "fluctuate too much"),
            ("are too far apart", "are too well aligned"),
            ("turn too little around them", "turn too much around them"),
        ][outcome.column][outcome.t > 0]
        text = f"The spins at the corners of the defects {state}. {CAUSES['core']}"
        return self._clue(outcome, text, 1.2, place=self._near_defects(0))

    def _harmonics(self, outcome: Outcome) -> Clue:
        orders = np.repeat(HARMONICS, 2) if self.spins.planar else [1, 1, 1, 2, 2, 2, 2, 2, 4]
        order = orders[outcome.column]
        target = {1: "one direction", 2: "an axis"}.get(
            order, f"directions of {order}-fold symmetry"
        )
        cause = "a tanh or a clip on each component" if order > 2 else "a bias in the output"
        text = f"Single spins are drawn towards {target}. Is there {cause}, or a missing term?"
        return self._clue(outcome, text)

    def _global_direction(self, outcome: Outcome) -> Clue:
        text = (
            "Whole samples point the wrong way too often. Is the field or the anisotropy missing, "
            "or are the components in another order or sign?"
            if outcome.t > 0
            else "Whole samples follow the field or the anisotropy too closely. Does the sampler "
            "fix their direction, or is that coupling stronger?"
        )
        return self._clue(outcome, text, 2)

    def _currents(self, outcome: Outcome) -> Clue:
        whole, flows = 3 * len(self.identities.hamiltonian.axes), ["along y", "along x", "in loops"]
        flow = flows[outcome.column % 3 if outcome.column < whole else (outcome.column - whole) % 2]
        text = (
            f"The spins turn in one sense {flow}, more than the Hamiltonian allows. Does the "
            "generator favour one sense of rotation, or is the lattice mirrored?"
        )
        return self._clue(outcome, text)

    def _sectors(self, outcome: Outcome) -> Clue:
        text = (
            f"The samples wind around the torus along {'yx'[outcome.column]} too "
            f"{'often' if outcome.t > 0 else 'rarely'}. Can the sampler reach every topological "
            "sector, with the right weight?"
        )
        return self._clue(outcome, text, _RARE)

    def _map(self, outcome: Outcome) -> Clue:
        axis, column, maps = outcome.family.maps, outcome.column, outcome.maps
        assert axis is not None and maps is not None
        fault: Any = outcome.family.fault
        numbers = wave_numbers(self.spins.lattice)
        if axis.filter is Waves and numbers.flat[column % numbers.size] < 2:
            fault = "local"  # a wave that does not repeat is no pattern
        found = describe(fault, axis, column, maps, self.setup, self._near_defects(1), sized=False)
        shown = {
            "place": found.place,
            "map": found.map,
            "map_title": f"excess of the {found.map_title}",
        }
        factor = _SEAM if found.fault == "seam" else 1
        return self._clue(outcome, found.text, factor, fault=found.fault, **shown)

    def _near_defects(self, margin: int) -> Place | None:
        """The corners of the target defects and the sites within a margin, if all have the same."""
        defects = self.spins.defects
        if defects is None or not defects[0].any() or (defects != defects[0]).any():
            return None
        return around_defects(defects[0], self.spins.grid, margin)
