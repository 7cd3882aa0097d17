"""What importing the packages does, and does not do."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import migration
import tf1_queues.trace

ROOT = Path(__file__).parents[2]


def test_tf1_queues_never_imports_migration():
    importing = re.compile(r"^\s*(from|import) migration\b", re.MULTILINE)
    sources = (ROOT / "tf1_queues").rglob("*.py")
    assert [path for path in sources if importing.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("package", ["tf1_queues", "migration"])
def test_help_does_not_import_tensorflow(package):
    command = [sys.executable, "-X", "importtime", "-m", package, "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "run" in done.stdout
    assert not re.search(r"\| +tensorflow$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    "package", [tf1_queues, tf1_queues.legacy, tf1_queues.records, tf1_queues.trace, migration]
)
def test_every_public_name_loads_and_is_documented(package):
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert re.search(rf"`(\w+\.)*{name}\b", reference), name
