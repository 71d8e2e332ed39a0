"""The tables of docs/calibration.md."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import stats

from benchmarks.calibration import ladder
from benchmarks.calibration.cases import GROUPS
from benchmarks.calibration.honest import HONEST
from benchmarks.calibration.trials import ALPHA, Outcome

Row = dict[str, object]
SAMPLES = 1000
#: False alarms need many trials, which smaller ensembles afford.
FEW_SAMPLES = 200


def known(trials: int) -> Iterator[Row]:
    """The verdicts and first diagnoses for the known faults."""
    for case in GROUPS["known"].values():
        outcomes, z = list(case.outcomes(SAMPLES, trials)), case.targeted_z(SAMPLES)
        yield {
            "Fault": case.title,
            "z": "" if z is None else f"{z:.0f}",
            "Right verdict": _count(each.verdict in case.verdicts for each in outcomes),
            "Diagnosis": f"`{case.fault}`",
            "Comes first": _count(map(case.is_named, outcomes)),
        }


def variants(trials: int) -> Iterator[Row]:
    """The same for the variants, kind by kind."""
    kinds = defaultdict(list)
    for case in GROUPS["variants"].values():
        kinds[case.fault].append(case)
    for fault, cases in kinds.items():
        found: list[bool] = []
        named: list[bool] = []
        short = []
        for case in cases:
            outcomes = list(case.outcomes(SAMPLES, trials))
            found += [each.verdict in case.verdicts for each in outcomes]
            named += map(case.is_named, outcomes)
            right = [a and b for a, b in zip(found[-trials:], named[-trials:], strict=True)]
            if np.mean(right) < 0.8:
                short.append(f"{case.title} ({_count(right)})")
        yield {
            "Diagnosis": f"`{fault}`" if fault else "any",
            "Variants": len(cases),
            "Right verdict": _count(found),
            "Comes first": _count(named),
            "Both right in under 80%": "; ".join(short),
        }


def further(trials: int) -> Iterator[Row]:
    """What becomes of faults that no measure was made for."""
    for case in GROUPS["further"].values():
        outcomes = list(case.outcomes(SAMPLES, trials))
        ((first, times),) = Counter(each.first for each in outcomes).most_common(1)
        yield {
            "Fault": case.title,
            "Different": _count(each.verdict == "different" for each in outcomes),
            "Usual first diagnosis": f"{f'`{first}`' if first else 'none'} ({times})",
        }


def alarms(trials: int) -> Iterator[Row]:
    """False alarms, case by case, for each group of cases, and in all."""
    everything: list[Outcome] = []
    for title, group in HONEST.items():
        together: list[Outcome] = []
        for case in group.values():
            outcomes = list(case.outcomes(FEW_SAMPLES, trials))
            together += outcomes
            yield _alarm_row(case.title, outcomes)
        everything += together
        yield _alarm_row(f"**{title}**", together)
    yield _alarm_row("**All**", everything)


def hidden(trials: int) -> Iterator[Row]:
    """Whether an alarm over hidden correlation names its cause."""
    for case, word in zip(GROUPS["hidden"].values(), ("shuffl", "resampl"), strict=True):
        outcomes = list(case.outcomes(SAMPLES, trials))
        raised = [each for each in outcomes if each.verdict == "different"]
        yield {
            "Samples": case.title,
            "Different": f"{len(raised)} of {trials}",
            "The first diagnosis names the cause": _count(
                word in each.sentences[0].lower() for each in raised
            ),
        }


def samples(trials: int) -> Iterator[Row]:
    """The samples a side that `compare` and its peers need."""
    for case in GROUPS["known"].values():
        needs = {"`compare`": ladder.needed_by_compare(case, trials)}
        needs |= {name: ladder.needed_by_peer(case, name, trials) for name in ladder.PEERS}
        beyond = f"> {case.most or ladder.SIZES[-1]}"
        yield {"Fault": case.title} | {
            name: beyond if np.isinf(n) else f"{'≤ ' * (n == ladder.SIZES[0])}{n:.0f}"
            for name, n in needs.items()
        }


def temperature(trials: int) -> Iterator[Row]:
    """How often a temperature that is off by 2% is found, beside a t-test on the same draws."""
    case = GROUPS["known"]["temperature"]
    assert case.witness is not None
    for n in 300, 400, 500:
        draws = case.draws(case.generator(n), n, trials)
        limit = (stats.ttest_ind(*map(case.witness, sides)).pvalue <= ALPHA for sides in draws)
        yield {
            "Samples a side": n,
            "Trials": trials,
            "`compare`": _rate(each.verdict == "different" for each in case.outcomes(n, trials, n)),
            "t-test on the energy": _rate(limit),
        }


#: Each table, with the trials that it takes by default.
TABLES = {
    "known": (known, 20),
    "variants": (variants, 6),
    "further": (further, 10),
    "alarms": (alarms, 100),
    "hidden": (hidden, 10),
    "samples": (samples, 10),
    "temperature": (temperature, 200),
}


def _alarm_row(title: str, outcomes: list[Outcome]) -> Row:
    return {
        "Honest samples": title,
        "Trials": len(outcomes),
        "Different": _rate(each.verdict == "different" for each in outcomes),
        "Inconclusive": _rate(each.verdict == "inconclusive" for each in outcomes),
        "Any diagnosis": _rate(bool(each.diagnoses) for each in outcomes),
    }


def _count(events: Iterable[bool]) -> str:
    happened = list(events)
    return f"{sum(happened)} of {len(happened)}"


def _rate(events: Iterable[bool]) -> str:
    """Such as ``"4.5 ± 1.5%"``, with the binomial standard error."""
    happened = np.array(list(events))
    rate, error = 100 * happened.mean(), 100 * happened.std() / np.sqrt(len(happened))
    return f"{rate:.1f} ± {error:.1f}%" if error else f"{rate:.0f}%"
