"""Tensors, lists and other containers to NumPy arrays of numbers."""

import sys
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory


def as_numbers(data: Any, name: str = "the spins") -> np.ndarray:
    """An array of numbers, a view of ``data`` where possible. A masked array keeps its mask."""
    array = data if type(data) is np.ndarray else _as_array(data, name)
    if array.dtype.kind not in "biufc":
        found = f"an array of {array.dtype}" if array.ndim else type(data).__name__
        raise InputError(
            f"{name} must be numbers, not {found}: make one array of them, "
            "as with np.array(list(data), dtype=float)"
        )
    return array


def is_tensor(data: Any) -> bool:
    """Whether this is a torch tensor. If torch was never imported, it cannot be."""
    torch = sys.modules.get("torch")
    return isinstance(data, getattr(torch, "Tensor", ()))


def _as_array(data: Any, name: str) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return data
    if is_tensor(data):
        return _from_tensor(data)
    try:
        if isinstance(data, list | tuple) and data:
            if is_tensor(data[0]) or isinstance(data[0], list | tuple):
                return np.array([_as_array(item, name) for item in data])
            if any(isinstance(item, np.ma.MaskedArray) for item in data):
                return np.ma.stack(data)
        return np.asarray(data)
    except ValueError as error:
        raise InputError(f"the parts of {name} differ in size: they must form one array") from error


def _from_tensor(tensor: Any) -> np.ndarray:
    check_memory(8 * tensor.numel())
    try:
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()  # NumPy has no bfloat16
        return tensor.numpy(force=True)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"this tensor is not a dense array: {error}") from error
