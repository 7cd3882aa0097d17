import json
import os
import shutil
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import pytest

from tests.legacy.commands import PROJECT, environment
from tests.trace.pages import SCRIPTS, data_of

RUNS = {
    "healthy": ["train.py", "--train-seconds", "0.15", "--epochs", "1"],
    "starved": ["train.py", "--png", "trace.png", "--decode-seconds", "0.008"],
    "two": ["two_pipelines.py"],
}


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """`tf1-queues` in a new folder, in a fork of a process that has imported TensorFlow."""
    server = subprocess.Popen(
        [sys.executable, str(PROJECT / "tests/legacy/fork_server.py")],
        env=environment(TF_CPP_MIN_LOG_LEVEL="3"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run(*arguments):
        folder = tmp_path_factory.mktemp("run")
        out, err, page = folder / "out", folder / "err", folder / "trace.html"
        request = {
            "folder": str(folder),
            "arguments": [*map(str, arguments)],
            "streams": [os.devnull, str(out), str(err)],
        }
        print(json.dumps(request), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        data = data_of(page) if page.exists() else None
        return SimpleNamespace(
            status=status, out=out.read_text(), err=err.read_text(), page=page, data=data
        )

    with server:
        yield run


@pytest.fixture(scope="session")
def sample(command):
    @cache
    def run(name):
        script, *arguments = RUNS[name]
        result = command("trace", SCRIPTS / script, "-o", "trace.html", *arguments)
        assert result.status == 0, result.err
        return result

    return run


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    path = next(found, None) or pytest.skip("the page tests need chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="the page tests need playwright")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser):
    """Open a file. An error, a dialog or a request for anything else fails the test."""
    faults, pages = [], []

    def open_page(path, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
