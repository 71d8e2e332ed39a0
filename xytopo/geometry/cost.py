"""What the diameter and radius curves cost, by a formula, so that plans are the same everywhere."""

from xytopo.geometry.measures import TABLE_SITES


def path_seconds(shape: tuple[int, int], n_thresholds: int = 128) -> float:
    """About how long the ``diameter`` and ``radius`` curves of one configuration take on one core.

    It follows hot and critical tori, the slowest kinds, within a factor of two or three.

    >>> path_seconds((16, 16)) < 0.001 < path_seconds((64, 64)) < 1 < path_seconds((512, 512))
    True
    """
    n_sites = shape[0] * shape[1]
    if n_sites <= TABLE_SITES:
        return 2e-4 * (n_sites / 256) ** 2.5 + 2e-5
    return 3e-8 * n_sites * min(n_thresholds, 2 * n_sites) + 8.4e-9 * n_sites**1.75
