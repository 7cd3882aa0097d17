"""How soon a whole program starts and how large it grows, on queues and on tf.data."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
from PIL import Image

from benchmarks.programs import SCRIPTS, port
from benchmarks.reporting import markdown_table, verdict
from tf1_queues import records

_IMAGES = 100
_PORT_ALLOWANCE, _RUN_ALLOWANCE = 1.5, 1.3
# The unit and the format of each measure.
_MEASURES = {
    "First batch": ("s", ".1f"),
    "Of that, after imports": ("s", ".2f"),
    "Peak memory": ("MiB", ",.0f"),
    ".meta file": ("MiB", ".0f"),
}

Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    title: str
    script: str
    arguments: tuple[str, ...] = ()
    is_ported: bool = True  # Otherwise `tf1-migrate run` serves it.


_CASES = {
    "large_queue": Case("`port`: capacity 15,000 of 128×128 images", "large_queue.py"),
    "large_raw_queue": Case("`port`: the same from raw TFRecords", "large_raw_queue.py"),
    "many_names": Case("`port`: 400,000 file names", "many_names.py", ("400000",)),
    "slices": Case("`port`: 20 MB of slices", "slices.py"),
    "million": Case("`run`: a million file names", "many_names.py", ("1000000",), is_ported=False),
}


def _write_images(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for number in range(_IMAGES):
        colours = Image.fromarray(rng.integers(0, 256, (16, 16, 3), np.uint8))
        colours.resize((256, 256)).save(folder / f"{number}.jpg")
    raw = ({"image": rng.bytes(128 * 128 * 3)} for _ in range(_IMAGES))
    records.write(raw, folder / "raw.tfrecord")


def _measure(command: list[str | Path], folder: Path) -> Figures:
    """Run a program that prints "imported" and "first batch" as it gets there."""
    with TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as child:
            reached = {line.strip(): time.perf_counter() - start for line in child.stdout or ()}
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
    figures = {
        "First batch": reached["first batch"],
        "Of that, after imports": reached["first batch"] - reached["imported"],
        "Peak memory": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }
    if (saved := folder / "model.meta").exists():
        figures[".meta file"] = saved.stat().st_size / 2**20
        saved.unlink()
    return figures


def _compare(case: Case, folder: Path, rounds: int) -> list[str]:
    """Print each measure beside its target, and return the case's row of the table."""
    script = SCRIPTS / case.script
    if case.is_ported:
        new, allowance = [port(script, folder / script.stem)], _PORT_ALLOWANCE
    else:
        new, allowance = ["-m", "migration", "run", "--strict", script], _RUN_ALLOWANCE
    commands = [[sys.executable, *side, folder, *case.arguments] for side in ([script], new)]
    runs = [[_measure(command, folder) for command in commands] for _ in range(rounds)]
    print(case.title.replace("`", ""))
    cells = dict.fromkeys(_MEASURES, "")
    for name in runs[0][0]:
        unit, style = _MEASURES[name]
        before, after = (statistics.median(run[side][name] for run in runs) for side in (0, 1))
        cells[name] = f"{before:{style}} → {after:{style}} {unit}"
        met = f"{after / before:.2f} times, {verdict(after <= before * allowance)} {allowance}"
        print(f"  {name:24} {cells[name]:>20}  {met}", flush=True)
    return [case.title, *cells.values()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.footprint", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(_CASES)}")
    parser.add_argument("--rounds", type=int, default=1, help="runs of each program")
    arguments = parser.parse_args()
    if set(arguments.cases) - set(_CASES) or arguments.rounds < 1:
        parser.error(f"the cases are {', '.join(_CASES)}, and --rounds must be positive")
    print("Whole programs, on queues → on tf.data")
    with TemporaryDirectory(prefix="tf1-queues-bench-") as name:
        _write_images(folder := Path(name))
        rows = [_compare(_CASES[n], folder, arguments.rounds) for n in arguments.cases or _CASES]
    print(f"\n{markdown_table(['', *_MEASURES], rows)}")


if __name__ == "__main__":
    main()
