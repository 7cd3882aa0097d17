"""Runs many scripts for the price of one TensorFlow import, each in a forked process."""

import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

TIME_LIMIT = 120
_SERVING = ("migration.cli", "migration.serve", "tf1_queues.diagnosis", "tf1_queues.legacy.python2")
STARTED = "A QUEUE RUNNER STARTED\n"


def run_scripts(scripts, served=(), legacy=()):
    """Return each script's stdout, with a last line that says how it ended if it failed.

    Those that are `served` run under `tf1-migrate run`, and `legacy` ones under `tf1-queues run`.
    """
    scripts = [*scripts, *served, *legacy]
    runners = dict.fromkeys(served, "migration") | dict.fromkeys(legacy, "tf1_queues")
    jobs = [(str(script), runners.get(script)) for script in scripts]
    subprocess.run(
        [sys.executable, __file__],
        input=json.dumps(jobs),
        text=True,
        check=True,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONWARNINGS": "ignore"},
    )
    return {script: Path(f"{script}.out").read_text() for script in scripts}


def _run_one(script, runner):
    signal.alarm(TIME_LIMIT)
    os.chdir(Path(script).parent)
    sys.path[0], sys.argv = os.getcwd(), [script]
    start = threading.Thread.start

    def start_and_tell(thread):
        if thread.name.startswith("QueueRunnerThread"):
            sys.stdout.write(STARTED)
        start(thread)

    threading.Thread.start = start_and_tell
    with open(f"{script}.out", "w", buffering=1) as sys.stdout:
        try:
            if runner:
                sys.argv = [runner, "run", script]
                os.dup2(os.open(f"{script}.log", os.O_WRONLY | os.O_CREAT), 2)
                runpy.run_module(runner, run_name="__main__")
            else:
                runpy.run_path(script, run_name="__main__")
        except SystemExit:
            pass
        except Exception as error:
            Path(f"{script}.err").write_text(traceback.format_exc())
            print("FAILED with", type(error).__name__)


def _main():
    jobs = json.load(sys.stdin)
    import tensorflow.compat.v1  # noqa: F401

    if any(runner for _, runner in jobs):
        for package in map(importlib.import_module, _SERVING):
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)
    gc.freeze()  # Or each child would copy every page that holds an object.
    for script, runner in jobs:
        child = os.fork()
        if child == 0:
            _run_one(script, runner)
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            with open(f"{script}.out", "a") as output:
                output.write("KILLED\n")


if __name__ == "__main__":
    _main()
