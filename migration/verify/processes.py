"""Starts the process that runs one program, and collects what it found."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migration.verify.found import Found
from migration.verify.scratch import Scratch
from tf1_queues.legacy.early_noise import without_early_notes

_QUOTED_LINES = 15


@dataclass(frozen=True)
class Settings:
    args: Sequence[str]
    max_examples: int
    wait: float
    timeout: float
    python2: bool | None = None


@dataclass(frozen=True)
class Outcome:
    found: Found
    # The end of what the program printed.
    output: str
    # The TensorFlow release, if it was not this one.
    version: str = ""


class Launcher:
    def __init__(self, workspace: Path, scratch: Scratch, settings: Settings) -> None:
        self._workspace, self._scratch, self._settings = workspace, scratch, settings

    def run(self, script: Path, *, legacy: bool, counterpart: Found | None = None) -> Outcome:
        job = self._job(script, counterpart) | {"legacy": legacy}
        with self._process([sys.executable, "-m", "migration.verify.child"], job):
            pass
        return self._outcome(job)

    def run_on_reference(self, script: Path, python: str, counterpart: Found) -> Outcome:
        (their_orders, our_orders), (our_answers, their_answers) = os.pipe(), os.pipe()
        job = self._job(script, counterpart) | {"orders": their_orders, "answers": their_answers}
        command = [python, str(Path(__file__).with_name("reference_child.py"))]
        here = Path.cwd()
        with (
            open(our_orders, "wb", buffering=0) as orders,
            open(our_answers, "rb") as answers,
            self._process(command, job, (their_orders, their_answers)),
        ):
            # Not before the process has started: the import sets TF2_BEHAVIOR, which 1.x obeys.
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
            with without_early_notes():
                from migration.verify.reference import Reference

            reference = Reference(job, orders, answers)
            os.chdir(self._scratch.twin(here))  # The old program's own datasets are read from here.
            try:
                reference.serve()
            finally:
                os.chdir(here)
        return self._outcome(job, reference.version)

    def _job(self, script: Path, counterpart: Found | None) -> dict[str, Any]:
        self._scratch.refresh()
        return {
            "script": str(self._scratch.twin(script)),
            "args": [self._scratch.redirect(each) for each in self._settings.args],
            "scratch": str(self._workspace),
            "out": tempfile.mkdtemp(dir=self._workspace),
            "counterpart": str(counterpart.folder) if counterpart else "",
            "limit": self._settings.max_examples,
            "wait": self._settings.wait,
            "timeout": self._settings.timeout,
            "python2": self._settings.python2,
        }

    @contextmanager
    def _process(
        self, command: list[str], job: dict[str, Any], pipes: tuple[int, ...] = ()
    ) -> Iterator[None]:
        out = Path(job["out"])
        (out / "job.json").write_text(json.dumps(job), encoding="utf-8")
        shutil.rmtree(self._workspace / "tmp", ignore_errors=True)
        (self._workspace / "tmp").mkdir(exist_ok=True)
        environment = os.environ | {
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),
            "PYTHONUNBUFFERED": "1",
            "TMPDIR": str(self._workspace / "tmp"),
            "MPLBACKEND": "Agg",
        }
        environment.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        with (out / "output").open("wb") as log:
            process = subprocess.Popen(
                [*command, str(out / "job.json")],
                cwd=self._scratch.twin(Path.cwd()),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=pipes,
            )
        for pipe in pipes:
            os.close(pipe)
        try:
            yield
            process.wait()
        finally:
            process.kill()
            process.wait()

    def _outcome(self, job: dict[str, Any], version: str = "") -> Outcome:
        found = Found.load(Path(job["out"]))
        for pipeline in found.pipelines:
            pipeline.place = self._scratch.as_original(pipeline.place)
        with (found.folder / "output").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 20_000))
            lines = log.read().decode(errors="replace").splitlines()[-_QUOTED_LINES:]
        return Outcome(found, self._scratch.as_original("\n".join(lines)), version)
