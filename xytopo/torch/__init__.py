"""Persistence and its images as differentiable functions of angles, for losses and critics."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError('xytopo.torch needs torch: pip install "xytopo[gan]"', name="torch")

from xytopo.torch.diagrams import TensorDiagrams, persistence
from xytopo.torch.images import persistence_images

__all__ = ["TensorDiagrams", "persistence", "persistence_images"]
