"""Mappings and arrays that cannot be changed."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

Key = TypeVar("Key")
Value = TypeVar("Value")


class Frozen(Mapping[Key, Value]):
    """A mapping without setters, which pickles. The arrays in it become read-only."""

    def __init__(self, items: Mapping[Key, Value]) -> None:
        self._items = dict(items)
        lock(*self._items.values())

    def __getitem__(self, key: Key) -> Value:
        return self._items[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

    def __reduce__(self) -> tuple[type, tuple]:
        return Frozen, (self._items,)


def lock(*values: Any) -> None:
    """Make those that are arrays read-only."""
    for value in values:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
