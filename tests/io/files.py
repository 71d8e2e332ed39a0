"""Writers of other programs' formats, and the ensemble that the tests put into them."""

import ast
import re

import h5py
import numpy as np

import xytopo as xt
from tests.io.ensembles import assert_same, spin_waves

#: Five warm configurations of 9×14 on a torus, with vortices.
_Y, _X = np.sin(2 * np.pi * (np.mgrid[:9, :14] - 1.6) / np.reshape([9, 14], (2, 1, 1)))
ANGLES = (spin_waves(5, (9, 14), 0.4, seed=3) + np.arctan2(_Y, _X)) % (2 * np.pi)
CHARGES = xt.winding_numbers(xt.Spins(ANGLES))


def skyrmion(height=10, width=15):
    """(H, W, 3) unit vectors with skyrmion number −1 or +1, which a mirror would reverse."""
    y, x = np.mgrid[:height, :width]
    y, x = y - height / 2 + 0.7, x - width / 2 + 0.3
    theta, phi = np.pi * np.exp(-(x**2 + y**2) / 6), np.arctan2(y, x) + 0.4
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)


def assert_right(spins, samples=slice(None), tolerance=1e-9):
    """Every angle, and the sign of every charge."""
    assert_same(spins, ANGLES[samples], tolerance)
    assert CHARGES[samples].any()
    assert np.array_equal(xt.winding_numbers(spins), CHARGES[samples])


def ovf(field, version=2, data="Binary 4", **changes):
    """The bytes of an OVF file with a (z, y, x, 3) field."""
    header = {"Title": "m", "meshtype": "rectangular", "Desc": "Stage: 0 ## a comment"}
    header |= dict(zip(("znodes", "ynodes", "xnodes"), field.shape, strict=False))
    header |= {"valuedim": field.shape[-1]} if version == 2 else {"valuemultiplier": 1}
    first = "OOMMF OVF 2.0" if version == 2 else "OOMMF: rectangular mesh v1.0"
    lines = [first, "Segment count: 1", "Begin: Segment", "Begin: Header"]
    lines += [f"{name}: {value}" for name, value in (header | changes).items()]
    head = "".join(f"# {line}\n" for line in [*lines, "End: Header", f"Begin: Data {data}"])
    if data == "Text":
        rows = field.reshape(-1, field.shape[-1]).tolist()
        body = "".join(" ".join(map(repr, row)) + "\n" for row in rows).encode()
    else:
        check = {"4": 1234567.0, "8": 123456789012345.0}[data[-1]]
        body = np.r_[check, field.ravel()].astype(f"{'><'[version - 1]}f{data[-1]}").tobytes()
    return head.encode() + body + f"# End: Data {data}\n# End: Segment\n".encode()


def write_hdf5(path, arrays, start=b""):
    """MATLAB and Julia put a block of their own in front."""
    with h5py.File(path, "w", userblock_size=512 if start else None) as file:
        file.update(arrays)
    with open(path, "r+b") as stream:  # noqa: PTH123
        stream.write(start)


def advice(error):
    """The options that a message advises first, up to its first alternative."""
    options = {}
    pattern = r"(\w+)=(\"[^\"]*\"|\{[^}]*\}|\(\w+, \w+\)|\w+) \(--[^)]*\)( and )?"
    for name, value, more in re.findall(pattern, str(error)):
        options[name] = ast.literal_eval(value)
        if not more:
            break
    return options


def follow_advice(data, **options):
    """Read as a user would who does what each message says. Also give the options."""
    for _ in range(4):
        try:
            return xt.as_spins(data, **options) if "key" not in options else xt.load(
                data, **options
            ), options
        except xt.InputError as error:
            more = advice(error)
            assert more and not more.keys() & options.keys(), str(error)
            options |= more
    raise AssertionError(options)
