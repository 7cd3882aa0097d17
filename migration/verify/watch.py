"""Watches a program's sessions from inside its process, and keeps it from running for long.

`--reference-python` loads this file on TensorFlow 1.x, so it imports nothing of this project and
must stay valid Python 3.6.
"""

import builtins
import importlib.util
import io
import os
import random
import runpy
import shutil
import sys
import threading
import time
import traceback
import weakref
from typing import Any

_TAKES = ("QueueDequeue", "ReaderRead", "IteratorGetNext")
_MOST_ENDINGS = 3000
_IDLE_SECONDS = 30


class Pace:
    """Hurries a program through its loops, so that it reaches any pipeline that it builds later.

    After each new pipeline, steps run for a moment. Then they repeat their last result at no
    cost, and after `wait` seconds the data ends. `stop` must not return.
    """

    def __init__(self, wait: float, timeout: float, stop: Any) -> None:
        self.wait, self.stop = wait, stop
        self.has_hurried = False
        self.has_read = False
        # Held while a pipeline is captured, which is not the program's time.
        self.lock = threading.RLock()
        self._since = time.monotonic()
        self._allowed = timeout
        self._endings = 0
        threading.Thread(target=self._watch_the_clock, daemon=True).start()

    def restart(self) -> None:
        self.has_read, self._since, self._endings = True, time.monotonic(), 0
        self._allowed = self.wait + _IDLE_SECONDS
        if not self.wait:
            self.stop()

    def next_step(self) -> str:
        """What to do with a step that reads input: "run", "repeat" or "end"."""
        spent = time.monotonic() - self._since
        if spent < self.wait / 3:
            return "run"
        self.has_hurried = True
        if spent < self.wait:
            return "repeat"
        self._endings += 1
        if self._endings > _MOST_ENDINGS:
            self.stop()
        return "end"

    def _watch_the_clock(self) -> None:
        while True:
            time.sleep(0.25)
            with self.lock:
                if time.monotonic() - self._since > self._allowed:
                    self.stop()


def watch_sessions(tf: Any, pace: Pace, listener: Any) -> None:
    """Tell `listener` of each run that starts an iterator or takes input, before it happens.

    `listener.sees(session, fetched, feed)` returns whether it captured something new.
    """
    v1 = getattr(getattr(tf, "compat", tf), "v1", tf)
    base = next(each for each in v1.Session.__mro__ if "run" in vars(each))
    real_run = base.run
    known: Any = weakref.WeakKeyDictionary()

    def run(session: Any, fetches: Any, feed_dict: Any = None, *args: Any, **options: Any) -> Any:
        if listener.is_busy_in_this_thread():
            return real_run(session, fetches, feed_dict, *args, **options)
        fetched = _names_in(session.graph, fetches)
        steps = known.setdefault(session, {})
        is_new = fetched not in steps
        if is_new:
            steps[fetched] = {"role": _role_of(session.graph, fetched)}
        step = steps[fetched]
        if step["role"] == "starts" or (step["role"] and (is_new or listener.is_waiting)):
            feed = _plain_feed(session.graph, feed_dict) if step["role"] == "starts" else {}
            with pace.lock:
                if listener.sees(session, fetched, feed, step["role"]):
                    pace.restart()
        if step["role"] != "takes" or not pace.has_read:
            return real_run(session, fetches, feed_dict, *args, **options)
        try:
            action = pace.next_step()
            if action == "end" and "result" in step:
                raise tf.errors.OutOfRangeError(None, None, "End of sequence")
            if action == "run" or "result" not in step:
                step["result"] = real_run(session, fetches, feed_dict, *args, **options)
        except tf.errors.OutOfRangeError:
            listener.saw_end(session, fetched)
            raise
        return step["result"]

    base.run = run


def with_state(plan: Any, session: Any) -> Any:
    """Add to a plan the values that its variables have in the program's session."""
    feed = dict(plan.get("feed", {}))
    for variable, initial_value in plan.get("variables", []):
        try:
            feed[initial_value] = session.run(variable)
        except Exception:
            continue  # It is not initialised, or the session is closed: its initializer will do.
    return dict(plan, feed=feed)


def run_script(script: str, args: "list[str]") -> Any:
    """Run it as `python` would, and return the exception that ended it, if any."""
    sys.argv = [script, *args]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    try:
        runpy.run_path(script, run_name="__main__")
    except BaseException as error:
        if isinstance(error, SystemExit) and error.code in (None, 0):
            return None
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return error
    return None


def seed_python() -> None:
    """So that two programs that make up data, or shuffle a list, do so alike."""
    random.seed(0)
    after_import("numpy", lambda numpy: numpy.random.seed(0))


def guard_files(scratch: str, pace: Pace, tf: Any = None) -> None:
    """Keep writes off the user's files. Call it once without `tf`, and once with it."""

    def check(path: Any, keeps_content: bool = False) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(path))
        real = os.path.realpath(path)
        if real.startswith(scratch + os.sep) or real.startswith("/dev/"):
            return
        if os.path.realpath(os.path.dirname(path)).startswith(scratch + os.sep):
            os.unlink(path)  # A link to a file that was too large to copy.
            if keeps_content:
                shutil.copyfile(real, path)
        elif pace.has_read and not real.endswith(".pyc"):
            # What a hurried program has learnt must not replace what the real one did.
            pace.stop()

    def guarded(function: Any, position: int, name: str) -> Any:
        def call(*args: Any, **options: Any) -> Any:
            check(args[position] if len(args) > position else options.get(name))
            return function(*args, **options)

        return call

    if tf is not None:
        v1 = getattr(getattr(tf, "compat", tf), "v1", tf)
        v1.train.Saver.save = guarded(v1.train.Saver.save, 2, "save_path")
        writer = v1.python_io.TFRecordWriter
        writer.__init__ = guarded(writer.__init__, 1, "path")
        if hasattr(tf.train, "Checkpoint"):
            tf.train.Checkpoint.save = guarded(tf.train.Checkpoint.save, 1, "file_prefix")
        if hasattr(tf.train, "CheckpointManager"):
            save = tf.train.CheckpointManager.save

            def save_inside(manager: Any, *args: Any, **options: Any) -> Any:
                check(os.path.join(getattr(manager, "directory", "."), "checkpoint"))
                return save(manager, *args, **options)

            tf.train.CheckpointManager.save = save_inside
        return

    real_open = io.open

    class Open:
        """Not a function, which would turn into a method in a class that keeps it."""

        def __call__(self, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
            if set(mode) & set("wax+"):
                check(file, "w" not in mode)
            return real_open(file, mode, *args, **options)

    builtins.open = io.open = Open()


def after_import(name: str, then: Any) -> None:
    """Call `then(module)` once the program has imported it, after its own os.environ lines."""
    if name in sys.modules:
        then(sys.modules[name])
        return

    class Finder:
        def find_spec(self, wanted: str, path: Any = None, target: Any = None) -> Any:
            if wanted != name or self.searching:
                return None
            self.searching = True
            try:
                spec: Any = importlib.util.find_spec(name)
            finally:
                self.searching = False
            if spec is not None:
                execute = spec.loader.exec_module

                def exec_module(module: Any) -> None:
                    execute(module)
                    if self in sys.meta_path and module.__name__ == name:
                        sys.meta_path.remove(self)
                        then(sys.modules[name])

                spec.loader.exec_module = exec_module
            return spec

        searching = False

    sys.meta_path.insert(0, Finder())


def _names_in(graph: Any, fetches: Any) -> "tuple[str, ...]":
    if isinstance(fetches, dict):
        fetches = list(fetches.values())
    if hasattr(fetches, "indices") and hasattr(fetches, "values"):
        fetches = [fetches.indices, fetches.values]
    if isinstance(fetches, (list, tuple)):
        return tuple(name for each in fetches for name in _names_in(graph, each))
    try:
        return (graph.as_graph_element(fetches).name,)
    except (TypeError, ValueError, KeyError):
        return ()


def _role_of(graph: Any, fetched: "tuple[str, ...]") -> str:
    waiting = [graph.get_operation_by_name(name.split(":")[0]) for name in fetched]
    seen = set(waiting)
    for op in waiting:
        parents = {tensor.op for tensor in op.inputs}.union(op.control_inputs) - seen
        seen.update(parents)
        waiting.extend(parents)
    types = {op.type for op in seen}
    if "MakeIterator" in types:
        return "starts"
    fills = any(each.startswith("QueueEnqueue") for each in types)
    return "takes" if not fills and any(each.startswith(_TAKES) for each in types) else ""


def _plain_feed(graph: Any, feed_dict: Any) -> "dict[str, Any]":
    names = ((_names_in(graph, key), value) for key, value in (feed_dict or {}).items())
    return {name[0]: value for name, value in names if len(name) == 1}
