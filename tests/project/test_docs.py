"""Runs the Python blocks of the manual, and follows its links."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.commands import environment
from tf1_queues import records

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    pixels = np.random.default_rng(0).integers(0, 256, (2, 100, 784), np.uint8)
    for shard, images in enumerate(pixels):
        rows = ({"image_raw": image.tobytes(), "label": n % 10} for n, image in enumerate(images))
        assert records.write(rows, f"data/train-{shard}.tfrecord").count == 100
    namespace = {"__name__": "manual"}
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not heading or heading in anchors(target), f"{name}#{heading}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


def test_the_readme_shows_the_diff_that_port_makes():
    command = [sys.executable, "-m", "migration", "port", "train_digits.py"]
    ported = subprocess.run(command, cwd=ROOT / "examples/legacy", capture_output=True, text=True)
    shown = re.search(r"```diff\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.S)[1]
    assert shown.split() == ported.stdout.split()


def test_the_walkthrough_goes_from_scan_to_fit(tmp_path):
    page = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = ""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S):
        if kind == "py":
            (tmp_path / "fashion/fit.py").write_text(block)
        elif kind == "text":
            assert block in output
        else:
            done = subprocess.run(
                ["sh", "-ec", block],
                cwd=tmp_path,
                env=environment(PATH=path),
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
            output += done.stdout + done.stderr
    assert "), checked" in output and "loss after 100 steps" in output
    assert not any("tf1_queues" in each.read_text() for each in tmp_path.glob("fashion/*.py"))
    assert int(re.search(r"accuracy (\d+)%", output)[1]) > 50
