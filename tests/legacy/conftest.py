import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.legacy.commands import RUN, environment


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def run_fresh(tmp_path):
    """`tf1-queues run` in a new process. It is quick unless the script imports TensorFlow."""

    def run(*arguments, command=RUN, input="", **variables):
        return subprocess.run(
            [*command, *map(str, arguments)],
            cwd=tmp_path,
            env=environment(**variables),
            input=input,
            capture_output=True,
            text=True,
            timeout=200,
        )

    return run


@pytest.fixture(scope="session")
def run_in(tmp_path_factory):
    """`tf1-queues run` in a fork of a process that has already imported TensorFlow."""
    server = subprocess.Popen(
        [sys.executable, str(Path(__file__).with_name("fork_server.py"))],
        env=environment(TF_CPP_MIN_LOG_LEVEL="3"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run(folder, *arguments):
        streams = tmp_path_factory.mktemp("streams")
        out, err = streams / "out", streams / "err"
        request = {
            "folder": str(folder),
            "arguments": ["run", *map(str, arguments)],
            "streams": [os.devnull, str(out), str(err)],
        }
        print(json.dumps(request), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        return subprocess.CompletedProcess(arguments, status, out.read_text(), err.read_text())

    with server:
        yield run


@pytest.fixture
def run(run_in, tmp_path):
    return lambda *arguments: run_in(tmp_path, *arguments)
