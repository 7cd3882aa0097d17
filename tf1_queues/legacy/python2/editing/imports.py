"""Changing what single names in import statements are bound to."""

import ast
from typing import Any

from tf1_queues.legacy.python2.editing.edits import Edits
from tf1_queues.legacy.python2.editing.names import Names
from tf1_queues.legacy.python2.editing.statements import StatementChanges, indent_of


def import_statement(dotted: str, name: str, *, as_module: bool = False) -> str:
    """The statement that binds `name` to a module or to a name in a module."""
    module, _, last = dotted.rpartition(".")
    if as_module or not module:
        return f"import {dotted}" + f" as {name}" * (name != dotted)
    return f"from {module} import {last}" + f" as {name}" * (name != last)


class ImportChanges:
    def __init__(self, names: Names, edits: Edits, statements: StatementChanges) -> None:
        self._names, self._edits, self._statements = names, edits, statements
        self._changes: dict[ast.alias, list[str]] = {}

    def __contains__(self, alias: ast.alias) -> bool:
        return alias in self._changes

    def change(self, alias: ast.alias, *statements: str) -> None:
        """Take the name out of its import and put these statements, if any, in its place."""
        self._changes.setdefault(alias, list(statements))

    def write(self) -> None:
        for statement in dict.fromkeys(map(self._names.parent, self._changes)):
            new = _merged([s for alias in statement.names for s in self._changes.get(alias, ())])
            if all(alias in self for alias in statement.names):
                if new:
                    self._statements.replace(statement, new)
                else:
                    self._statements.remove(statement)
                continue
            self._remove_names(statement)
            indent = indent_of(self._edits, statement)
            if new and indent is not None:
                lines = [indent + line for line in new]
                self._edits.insert_lines(statement.end_lineno + 1, lines, rank=-1)
            elif new:
                self._edits.wrap(statement, "", "; " + "; ".join(new))

    def _remove_names(self, statement: Any) -> None:
        edits = self._edits
        last_kept = [alias for alias in statement.names if alias not in self][-1]
        for index, alias in enumerate(statement.names):
            if alias not in self:
                continue
            start, end = edits.span(alias)
            if start < edits.span(last_kept)[0]:
                end = edits.span(statement.names[index + 1])[0]
            else:
                start = edits.span(statement.names[index - 1])[1]
            if "#" in edits.text((start, end)):  # Keep the comment: take only a name and a comma.
                edits.replace(alias, "")
                comma = edits.find(",", start)
                edits.replace((comma, comma + 1), "")
            else:
                edits.replace((start, end), "")


def _merged(statements: list[str]) -> list[str]:
    """Join neighbours that import from one module."""
    merged: list[str] = []
    for statement in statements:
        head, _, names = statement.partition(" import ")
        if merged and head.startswith("from ") and merged[-1].startswith(f"{head} import "):
            merged[-1] += f", {names}"
        else:
            merged.append(statement)
    return merged
