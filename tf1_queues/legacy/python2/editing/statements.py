"""Taking statements out of a file, or putting others in their place."""

import ast
import re
from typing import Any

from tf1_queues.legacy.python2.editing.edits import Edits
from tf1_queues.legacy.python2.editing.names import Names


def indent_of(edits: Edits, statement: ast.stmt) -> str | None:
    """The statement's indentation, or None if it shares its line with another."""
    start, end = edits.span(statement)
    before = edits.text((edits.line_start(statement.lineno), start))
    after = edits.text((end, edits.line_start((statement.end_lineno or 0) + 1)))
    return None if before.strip() or after.lstrip().startswith(";") else before


class StatementChanges:
    """For simple statements without strings that hold a `#`. Their comments are kept."""

    def __init__(self, names: Names, edits: Edits) -> None:
        self._names, self._edits = names, edits
        self._removed: set[ast.stmt] = set()

    def replace(self, statement: ast.stmt, new: list[str]) -> None:
        indent = indent_of(self._edits, statement)
        if indent is None:
            self._edits.replace(statement, "; ".join(new))
        else:
            comments = re.findall(r"#[^\r\n]*", self._edits.text(statement))
            self._edits.replace(statement, (self._edits.newline + indent).join(comments + new))

    def remove(self, statement: Any) -> None:
        edits = self._edits
        indent = indent_of(edits, statement)
        if indent is None or self._is_last_of_block(statement):
            self.replace(statement, ["pass"])
            return
        self._removed.add(statement)
        lines = edits.line_start(statement.lineno), edits.line_start(statement.end_lineno + 1)
        comments = re.findall(r"#[^\r\n]*", edits.text(lines))
        edits.replace(lines, "".join(indent + comment + edits.newline for comment in comments))

    def _is_last_of_block(self, statement: ast.stmt) -> bool:
        parent = self._names.parent(statement)
        blocks = (getattr(parent, field, []) for field in ("body", "orelse", "finalbody"))
        block = next(block for block in blocks if statement in block)
        return not isinstance(parent, ast.Module) and set(block) - self._removed == {statement}
