"""PyTorch's files of tensors, read as weights only."""

import pickle
import zipfile
from pathlib import Path

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.io.formats.stored import PICKLE, Arrays, flattened


def read(path: Path) -> Arrays:
    """A tensor, or those in nested dicts and lists."""
    try:
        import torch
    except ImportError as error:
        raise InputError("a .pt file needs torch: install xytopo's 'gan' extra") from error
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_memory(sum(member.file_size for member in archive.infolist()))
    try:
        return dict(flattened(torch.load(path, map_location="cpu", weights_only=True)))
    except pickle.UnpicklingError as error:
        raise InputError(f"this holds more than tensors. {PICKLE}") from error
