"""Every case by its name, and the groups that they form."""

from benchmarks.calibration.faults import FURTHER, KNOWN
from benchmarks.calibration.honest import HIDDEN, HONEST
from benchmarks.calibration.variants import VARIANTS

GROUPS = {
    "known": KNOWN,
    "variants": VARIANTS,
    "further": FURTHER,
    "honest": {name: case for group in HONEST.values() for name, case in group.items()},
    "hidden": HIDDEN,
}
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}
