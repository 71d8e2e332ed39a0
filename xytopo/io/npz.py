"""xytopo's own file format: a plain ``.npz`` that states everything, so that nothing is guessed."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike, check_target, replacing
from xytopo.core.limits import check_lattice
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io.archives import open_binary
from xytopo.io.masks import as_mask, tidy_mask
from xytopo.io.options import Options, about
from xytopo.io.values import describe_lattice

FORMAT_VERSION = 1

#: Mostly zeros or repeats. Angles are noise to a compressor, and are stored as they are.
_COMPRESSED = ("defects", "valid", "temperature", "chain")


def save(
    spins: Spins,
    path: PathLike,
    *,
    force: bool = False,
    extra: Mapping[str, np.ndarray] | None = None,
) -> None:
    """Write ``spins`` so that `load` reads back the same bits. ``force`` allows overwriting."""
    check_target(path, force=force)
    arrays = {
        "format_version": FORMAT_VERSION,
        "spins": _narrowed(spins.values),
        "symmetry": spins.symmetry,
        "periodic": spins.periodic,
        "valid": spins.valid,
        "temperature": _once_if_equal(spins.temperature),
        "defects": _once_if_equal(spins.defects),
        "chain": spins.chain,
        "lengths": None if spins.lengths is None else _narrowed(spins.lengths),
        "provenance": json.dumps(dict(spins.provenance), default=_plain),
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in {**arrays, **(extra or {})}.items():
            if array is None:
                continue
            member = zipfile.ZipInfo(f"{name}.npy")  # undated: equal spins give equal files
            member.compress_type = (
                zipfile.ZIP_DEFLATED if name in _COMPRESSED else zipfile.ZIP_STORED
            )
            member.external_attr = 0o644 << 16
            with archive.open(member, "w", force_zip64=True) as target:
                np.lib.format.write_array(target, np.asarray(array), allow_pickle=False)


def read_extra(path: PathLike, prefix: str) -> dict[str, np.ndarray]:
    """The ``extra`` arrays whose names begin so. Other kinds of file have none."""
    if Path(path).suffix != ".npz" or not Path(path).is_file():
        return {}
    with about(path), open_binary(Path(path)) as entries:
        return {k: entry.read() for k, entry in (entries or {}).items() if k.startswith(prefix)}


def check_version(version: np.ndarray) -> None:
    """Refuse a format that this version of xytopo does not know."""
    if version.shape != () or version.dtype.kind not in "iu" or version > FORMAT_VERSION:
        raise InputError(
            f"format_version is {version}, and this xytopo reads {FORMAT_VERSION}: upgrade xytopo"
        )


def restore(values: np.ndarray, stored: Mapping[str, Any]) -> Spins:
    """Spins from the arrays of one of our files. Damage is refused; nothing else is questioned."""
    if values.dtype.kind != "f" or not (values.ndim == 3 or values.shape[3:] == (3,)):
        raise InputError(
            f"{values.dtype} spins of shape {values.shape} are not format {FORMAT_VERSION}, "
            "which has (n, H, W) or (n, H, W, 3) floats: save them without format_version"
        )
    n, height, width = values.shape[:3]
    check_lattice(n, height, width)
    lattice = Options(symmetry=stored.get("symmetry"), periodic=stored.get("periodic"))
    spins = Spins(
        np.require(values, np.float64, ["C", "W"]),
        lattice.symmetry or "polar",
        lattice.periodic or (True, True),
        tidy_mask(as_mask(stored["valid"], (height, width))) if "valid" in stored else None,
    )
    count = "one configuration" if n == 1 else f"{n} configurations"
    origin = f"Read {count} of {height}×{width} from an xytopo file."
    return annotate(spins.replace(reading=(origin, describe_lattice(spins))), stored)


def annotate(spins: Spins, stored: Mapping[str, Any]) -> Spins:
    """Add the labels, lengths and provenance that a file stores."""
    if (lengths := stored.get("lengths")) is not None:
        if lengths.shape != spins.values.shape[:3] or lengths.dtype.kind not in "fiu":
            raise InputError(f"lengths must be {spins.values.shape[:3]} numbers, one for each site")
        spins = spins.replace(lengths=np.require(lengths, np.float64, ["C", "W"]))
    if "provenance" in stored:
        spins = spins.replace(provenance=_provenance(str(stored["provenance"])))
    labels = {name: stored.get(name) for name in ("temperature", "defects", "chain")}
    return spins.with_labels(**labels)


def _provenance(text: str) -> dict[str, Any]:
    try:
        provenance = json.loads(text)
    except (ValueError, RecursionError):
        provenance = None
    return provenance if isinstance(provenance, dict) else {"note": text}


def _narrowed(array: np.ndarray) -> np.ndarray:
    """The array in float32, if that changes no value."""
    with np.errstate(over="ignore"):
        parts = (array[part] for part in chunks(len(array), array[0].size))
        lossless = all((part.astype(np.float32) == part).all() for part in parts)
    return array.astype(np.float32) if lossless else array


def _once_if_equal(label: np.ndarray | None) -> np.ndarray | None:
    if label is None:
        return None
    parts = (label[part] for part in chunks(len(label), max(1, label[0].size)))
    return label[0] if all((part == label[0]).all() for part in parts) else label


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
