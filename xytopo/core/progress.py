"""Progress bars."""

import sys

from tqdm import tqdm

from xytopo.core.text import Terminal


def progress_bar(total: int, label: str, show: bool, unit: str = "samples") -> tqdm:
    """A bar on standard error that appears only on a terminal, and only for slow work."""
    # A bar needs the control characters that a command's `Terminal` spells out.
    stream = sys.stderr.stream if isinstance(sys.stderr, Terminal) else sys.stderr
    return tqdm(
        total=total,
        desc=label,
        unit=f" {unit}",
        file=stream,
        disable=None if show and stream is not None else True,
        dynamic_ncols=True,
        delay=0.5,
        leave=False,
    )
