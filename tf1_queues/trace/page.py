"""Joins a template, its styles and scripts and its data into one page that needs no network."""

import json
import re
from importlib.resources import files
from typing import Any


def render(template: str, data: Any = None) -> str:
    """Replace each `{{ name }}` with that file, and `{{ data }}` with `data` as JSON."""
    # With no "<" in it, nothing in the data can close its script element.
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(
        r"\{\{ ([\w.]+) \}\}",
        lambda found: payload if found[1] == "data" else _asset(found[1]),
        _asset(template),
    )


def _asset(name: str) -> str:
    return files("tf1_queues.trace.web").joinpath(name).read_text(encoding="utf-8")
