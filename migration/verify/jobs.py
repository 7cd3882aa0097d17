"""Turns the plain description of a job into its recorder."""

from pathlib import Path
from typing import Any

from migration.verify.found import Found
from migration.verify.recorder import Recorder


def recorder_for(job: dict[str, Any]) -> Recorder:
    other = Found.load(Path(job["counterpart"])).pipelines if job["counterpart"] else []
    captures = [Found(Path(job["counterpart"])).capture(e.captures[0]) for e in other if e.captures]
    return Recorder(Found(Path(job["out"])), job["limit"], [each.outputs for each in captures])
