"""Start-up of `tf1-queues run`, as a multiple of a bare TensorFlow import."""

import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

ROUNDS = 5


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    ours = shutil.which("tf1-queues", path=sysconfig.get_path("scripts")) or "tf1-queues"
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "main.py")
        script.write_text("import tensorflow as tf\n")
        ratios = [
            seconds([ours, "run", str(script)]) / seconds([sys.executable, str(script)])
            for _ in range(ROUNDS)
        ]
    print(f"tf1-queues run: {statistics.median(ratios):.2f} times a bare import (target: 1.3)")


if __name__ == "__main__":
    main()
