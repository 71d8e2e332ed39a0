"""The ways to show and to store a result: as a table, as JSON, as a report and as text."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from xytopo.core.files import PathLike, replacing
from xytopo.validation.summaries import Check
from xytopo.version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from xytopo.validation.auditing.results import Audit
    from xytopo.validation.results import Analysis, Comparison

FORMAT_VERSION = 1


class Result(ABC):
    """What `Comparison`, `Analysis` and `Audit` share."""

    @abstractmethod
    def _records(self) -> list[dict[str, Any]]:
        """The rows of the table."""

    @abstractmethod
    def _document(self) -> dict[str, Any]:
        """What the JSON holds beside the table."""

    @property
    def _whole(self) -> "Comparison | Analysis | Audit":
        return cast("Comparison | Analysis | Audit", self)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each condition and measure."""
        import pandas as pd

        return pd.DataFrame(self._records())

    @property
    def warnings(self) -> list[Check]:
        """The checks that failed, less those that a diagnosis tells of."""
        told = [each.text for each in getattr(self, "diagnoses", ())]
        failed = (check for check in self._whole.checks if not check.passed)
        return [check for check in failed if not any(text.startswith(check.text) for text in told)]

    def to_json(self, path: PathLike | None = None) -> str:
        """Return strict JSON, with null for NaN, and write it to ``path`` if that is given."""
        header = {"format_version": FORMAT_VERSION, "xytopo": __version__}
        document = _strict(header | self._document() | {"table": self._records()})
        text = json.dumps(document, indent=1, allow_nan=False, default=str)
        if path is not None:
            with replacing(path) as stream:
                stream.write(text.encode())
        return text

    def to_html(self, path: PathLike, conditions: Sequence[str] | None = None) -> None:
        """Write the report, as one self-contained file.

        ``conditions`` names those that get their own figures; by default up to six, the clearest
        differences first. An audit lists those that are named, and by default up to 200.
        """
        from xytopo.report.html import write_html

        write_html(self._whole, path, conditions)

    def summary(self) -> str:
        """A few lines for the terminal."""
        from xytopo.report.terminal import summary

        return summary(self._whole)

    def _repr_html_(self) -> str:
        from xytopo.report.html import notebook_html

        return notebook_html(self._whole)


def _strict(value: Any) -> Any:
    """Plain lists, dictionaries and finite numbers."""
    if hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
