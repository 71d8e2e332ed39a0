"""The peak of memory of ``xytopo compare`` on files that are too large to hold."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import publish, run_python
from xytopo.core.parallel import chunks

#: The samples of a side, the side of the lattice, and the type in the files.
CASES = [(1_000_000, 16, np.float32), (250_000, 64, np.float64)]


def write_waves(path: Path, n: int, side: int, dtype: type, seed: int) -> None:
    """Independent spin waves at T = 0.5, which are quick to draw."""
    rng, k = np.random.default_rng(seed), 2 * np.pi * np.fft.fftfreq(side)
    stiffness = 4 - 2 * np.cos(k)[:, None] - 2 * np.cos(k[: side // 2 + 1])
    stiffness[0, 0] = np.inf
    gain = np.sqrt(0.5 / stiffness).astype(np.float32)
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (n, side, side)}
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for part in chunks(n, side * side):
            noise = rng.standard_normal((part.stop - part.start, side, side), np.float32)
            turns = rng.uniform(0, 2 * np.pi, (len(noise), 1, 1))
            (np.fft.irfft2(np.fft.rfft2(noise) * gain) + turns).astype(dtype).tofile(stream)


def main() -> None:
    """Needs 17 GB of temporary files."""
    rows = []
    for n, side, dtype in CASES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            files = folder / "real.npy", folder / "fake.npy"
            for seed, path in enumerate(files):
                write_waves(path, n, side, dtype, seed)
            outputs = "-o", folder / "report.html", "--json", folder / "result.json"
            cost = run_python("-m", "xytopo", "compare", *files, "--temperature", 0.5, *outputs)
            row = {
                "Samples a side": f"{n:,} of {side}×{side}",
                "Each file": f"{files[0].stat().st_size / 1e9:.1f} GB",
                "Peak": f"{cost.peak_gb:.2f} GB",
                "Verdict": json.loads((folder / "result.json").read_bytes())["verdict"],
            }
        rows.append(row)
    publish("streaming", rows)
