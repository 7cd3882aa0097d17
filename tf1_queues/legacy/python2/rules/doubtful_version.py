"""A file that parses as Python 3 but uses Python 2's names may have meant Python 2's `/`."""

import ast

from tf1_queues.legacy.python2.editing.numbers import kind_of
from tf1_queues.legacy.python2.editing.source import Source

_TELLING = ("python2-builtin", "python2-module", "python2-syntax", "python2-scope")


def apply(source: Source) -> None:
    if source.setting.python2 or "division" in source.futures:
        return
    findings = (obstacle.finding for obstacle in source.obstacles)
    sign = next((found for found in findings if found.code in _TELLING), None)
    divisions = [
        node
        for node in source.names.nodes(ast.BinOp)
        if isinstance(node.op, ast.Div) and kind_of(node, source.names) != "float"
    ]
    if sign and divisions:
        source.report(
            min(divisions, key=source.edits.span),
            "warning",
            "python-version",
            f"`/` is read as in Python 3, where 1 / 2 is 0.5, but line {sign.line} suggests "
            f"Python 2: {sign.message}",
            "if the program was written for Python 2, pass --python2",
        )
