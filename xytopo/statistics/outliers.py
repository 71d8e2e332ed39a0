"""Values far from all others, and runs that do not belong in an otherwise independent series."""

import numpy as np

#: A run stands out by so many standard errors, and by at least one standard deviation.
_RUN_ERRORS = 7.0
_MOST_RUNS = 8


def fences(values: np.ndarray, least_spread: float, chances: np.ndarray) -> np.ndarray:
    """(2, chances) lower and upper bounds that a value like these passes with at most each chance.

    Each tail is continued exponentially from its last tenth. For normal values, a chance of 10⁻⁷
    then lies at 7.5 standard deviations. Up to a quarter of the values on each side may be wild.
    """
    decades = np.log10(0.01 / chances)
    centre, reaches = np.median(values), []
    for deviations in (centre - values, values - centre):
        spread = max(np.quantile(deviations, 0.75) / 0.6745, least_spread)
        bulk = deviations[np.abs(deviations) < 6 * spread]
        spread, (high, highest) = max(spread, bulk.std()), np.quantile(bulk, [0.9, 0.99])
        reaches.append((highest + decades * max(highest - high, spread)) * (1 + 10 / len(values)))
    return np.array([centre - reaches[0], centre + reaches[1]])


def runs(flags: np.ndarray) -> np.ndarray:
    """(runs, 2) starts and stops of the runs of True.

    >>> runs(np.array([True, False, True, True])).tolist()
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def shifted_runs(series: np.ndarray, least_spread: float) -> np.ndarray:
    """(n,) whether a value is in a run whose level is off, were the series independent.

    The runs hold under half of the series. Any slow chain has some: see whether the rest is one.
    """
    found = np.zeros(len(series), bool)
    spread = max(np.median(np.abs(np.diff(series))) / 0.954, least_spread)
    for _ in range(_MOST_RUNS):
        rest = np.flatnonzero(~found)
        start, stop = _clearest_run((series[rest] - np.median(series[rest])) / spread)
        inside = np.zeros(len(rest), bool)
        inside[start:stop] = True
        if not 0 < inside.sum() <= len(series) / 2 - found.sum():
            break
        run, others = series[rest[inside]], series[rest[~inside]]
        shift = abs(run.mean() - others.mean()) / max(others.std(), least_spread)
        if len(run) < 4 or shift < max(1, _RUN_ERRORS * np.sqrt(1 / len(run) + 1 / len(others))):
            break
        found[rest[inside]] = True
    return found


def relaxes(deviations: np.ndarray) -> bool:
    """Whether a run of deviations from the usual level dies away, as a burn-in does."""
    third = max(1, len(deviations) // 3)
    return bool(abs(deviations[-third:].mean()) < 0.7 * abs(deviations[:third].mean()))


def _clearest_run(scores: np.ndarray) -> tuple[int, int]:
    """The start and the stop of the run of standardised values that is furthest from 0."""
    scores = scores.clip(-3, 3)  # a single extreme value makes no run
    sums, best, level = np.append(0, np.cumsum(scores)), 0.0, 0.0
    for length in 2 ** np.arange(2, int(np.log2(len(scores)))):
        windows = sums[length:] - sums[:-length]
        if (height := np.abs(windows).max() / np.sqrt(length)) > best:
            best, level = height, windows[np.abs(windows).argmax()] / length
    # The likeliest run at that level has the largest sum of what lies above half of it.
    gain = np.append(0, np.cumsum(np.sign(level) * scores - abs(level) / 2))
    stop = int(np.argmax(gain - np.minimum.accumulate(gain)))
    return int(np.argmin(gain[: stop + 1])), stop
