"""What the training loop calls each time that it measures."""

import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import xytopo as xt
from xytopo.core.files import PathLike
from xytopo.io.arrays import SpinsLike
from xytopo.measures.measurements import Measurements, stored_measurements
from xytopo.measures.settings import Settings
from xytopo_gan.generation.generator import SpinGenerator

#: Takes the step and the generator so far. Numbers that it returns join the run's metrics.
Callback = Callable[[int, SpinGenerator], Mapping[str, float] | None]

_SETTINGS = {field.name for field in fields(Settings)}


class Validation:
    """A callback that compares the raw generator with held-out samples.

    The comparison's ``metrics()`` join the run's, with ``validation/`` before their names.

    Parameters
    ----------
    reference : Measurements, Spins, or a file of either
        With temperatures. It is measured once, and each call draws one sample for each of its.
    **options
        For `xytopo.compare`. Spins get no diameters, unless ``diameter_samples`` asks for them.

    Attributes
    ----------
    result : Comparison or None
        The latest.
    """

    def __init__(self, reference: Measurements | SpinsLike | PathLike, **options: Any) -> None:
        if isinstance(reference, str | os.PathLike):
            reference = stored_measurements(reference) or xt.load(reference)
        if not isinstance(reference, Measurements):
            settings = {name: options[name] for name in options.keys() & _SETTINGS}
            settings.setdefault("diameter_samples", 0)
            reference = xt.measure(reference, **settings)
        as_measured = {name: getattr(reference.settings, name) for name in _SETTINGS - {"features"}}
        self.reference, self.options = reference, as_measured | options
        self.result: xt.Comparison | None = None

    def __call__(self, step: int, generator: SpinGenerator) -> dict[str, float]:
        fake = generator.generate_like(self.reference.spins, refine=0, seed=0)
        self.result = xt.compare(self.reference, fake, **self.options)
        return {f"validation/{name}": value for name, value in self.result.metrics().items()}
