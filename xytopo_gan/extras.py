"""The networks need packages that the simulator does not."""

from importlib.util import find_spec

from xytopo.core.errors import InputError


def require_torch() -> None:
    """Say what to install, unless torch and safetensors are there."""
    for package in ("torch", "safetensors"):
        if find_spec(package) is None:
            raise InputError(f"the networks need {package}: install xytopo's 'gan' extra")
