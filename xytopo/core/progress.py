"""Progress bars."""

from tqdm import tqdm


def progress_bar(total: int, label: str, show: bool, unit: str = "samples") -> tqdm:
    """A bar on standard error that appears only on a terminal, and only for slow work."""
    disable = None if show else True
    return tqdm(total=total, desc=label, unit=f" {unit}", disable=disable, delay=0.5, leave=False)
