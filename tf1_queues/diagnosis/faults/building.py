"""Errors raised while a pipeline is being built: eager mode, and an empty list of files."""

from __future__ import annotations

import glob
import linecache
import os
import re
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tf1_queues.diagnosis.faults.inputs import EMPTY_LIST
from tf1_queues.diagnosis.faults.paths import explain_empty_glob
from tf1_queues.diagnosis.patches import Patches
from tf1_queues.findings import Finding
from tf1_queues.places import Place, caller_place, is_user_file
from tf1_queues.tf_private import private

_ENABLES_EAGER = re.compile(r"^[^#]*\b(enable_eager_execution|enable_v2_behavior)\(")
_NEEDS_A_GRAPH = re.compile(r"(when|with|in) eager (execution|mode)|Session graph is empty", re.I)


class EmptyGlobs:
    """Remembers the last pattern that matched nothing, which an empty list no longer tells."""

    def __init__(self) -> None:
        self._patches = Patches()
        self._last: tuple[str, Place] | None = None

    def start(self) -> None:
        self._patches.wrap(glob, "glob", self._note)
        native = private("tensorflow.python.lib.io.file_io", "_pywrap_file_io")
        self._patches.wrap(native, "GetMatchingFiles", self._note)

    def stop(self) -> None:
        self._patches.undo()

    def explain(self, place: Place) -> Finding:
        """For a producer at `place` that was given no files."""
        if self._last is None:
            message = "this producer was given an empty list: there are no files to read."
            fix = "Check the glob or the listing that builds the list, and the working folder."
            return Finding("error", "empty-input", message, fix, *place)
        pattern, globbed_at = self._last
        finding = explain_empty_glob(pattern)
        message = f"this producer was given an empty list. At {globbed_at}, {finding.message}"
        return replace(finding, message=message, file=place.file, line=place.line)

    def _note(self, match: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        matches = match(*args, **kwargs)
        if not matches and args and not kwargs.get("root_dir"):
            self._last = (os.fsdecode(args[0]), caller_place())
        return matches


def explain(error: BaseException, globs: EmptyGlobs) -> Finding | None:
    if isinstance(error, tf.errors.OpError):
        return None
    frames = traceback.extract_tb(error.__traceback__)
    places = [Place(each.filename, each.lineno) for each in frames if is_user_file(each.filename)]
    if not places or is_user_file(frames[-1].filename):
        return None
    if EMPTY_LIST in str(error) or str(error).startswith("No data files found"):
        return globs.explain(places[-1])
    if _NEEDS_A_GRAPH.search(str(error)) and tf.executing_eagerly():
        switch = next(filter(None, map(_line_enabling_eager, reversed(places))), None)
        return Finding(
            "error",
            "eager-mode",
            f"eager execution is switched on{' here' if switch else ''}, but the code at "
            f"{places[-1]} needs graph mode, as queues, readers and sessions all do.",
            "Remove tf.enable_eager_execution(), or build the pipeline inside "
            "`with tf.Graph().as_default():`.",
            *(switch or places[-1]),
        )
    return None


def _line_enabling_eager(place: Place) -> Place | None:
    lines = enumerate(linecache.getlines(place.file or ""), 1)
    return next((Place(place.file, n) for n, text in lines if _ENABLES_EAGER.match(text)), None)
