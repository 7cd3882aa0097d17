"""One file under repair: what a rule reads, edits and reports to."""

import ast
import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tf1_queues.findings import Finding, Severity
from tf1_queues.legacy.python2.dialect import future_features, parse
from tf1_queues.legacy.python2.editing.edits import Edits
from tf1_queues.legacy.python2.editing.guards import is_behind_test, is_probed
from tf1_queues.legacy.python2.editing.header import Header
from tf1_queues.legacy.python2.editing.imports import ImportChanges
from tf1_queues.legacy.python2.editing.names import Names
from tf1_queues.legacy.python2.editing.stars import star_names
from tf1_queues.legacy.python2.editing.statements import StatementChanges


@dataclass(frozen=True)
class Obstacle:
    """Something that keeps a program from working on current TensorFlow and Python."""

    finding: Finding
    covered_by_run: bool
    fixed_by_port: bool


@dataclass(frozen=True)
class Setting:
    """What the rules need to know beyond the file's text."""

    python2: bool
    # In memory nobody reads the result, so rules check at run time where on disk they reason.
    in_memory: bool = False
    role: Literal["script", "package member", "both"] = "script"
    own_methods: Container[str] = ()  # Names of methods that the program's classes define.
    search_path: tuple[Path, ...] = ()
    is_star_imported: bool = False  # Other files may rely on its imports.


class Source:
    def __init__(self, text: str, path: Path, setting: Setting) -> None:
        self.text, self.path, self.setting = text, path, setting
        self.tree = parse(text, path)
        self.futures = future_features(text)
        self.edits = Edits(text)
        self.names = Names(self.tree, star_names(path, setting.search_path))
        self.header = Header(self.names, self.edits, in_memory=setting.in_memory)
        self.statements = StatementChanges(self.names, self.edits)
        self.imports = ImportChanges(self.names, self.edits, self.statements)
        self.obstacles: list[Obstacle] = []
        self._added_arguments: dict[ast.Call, list[str]] = {}

    def fixed(self, node: Any, code: str, message: str, fix: str) -> None:
        self.report(node, "warning", code, message, fix, run=True, port=True)

    def report(
        self,
        node: Any,
        severity: Severity,
        code: str,
        message: str,
        fix: str,
        *,
        run: bool = False,
        port: bool = False,
    ) -> None:
        finding = Finding(severity, code, message, fix, str(self.path), node.lineno)
        self.obstacles.append(Obstacle(finding, run, port))

    def is_guarded(self, node: ast.AST) -> bool:
        """Whether the author already allows for the name's absence, by a `try` or a test."""
        return is_behind_test(node, self.names) or is_probed(node, self.names)

    def builtin(self, name: str, at: ast.AST) -> str:
        """A spelling of a builtin that holds even where the user has a variable of that name."""
        if self.names.is_builtin(name, at):
            return name
        return f"{self.header.module('builtins', at)}.{name}"

    def call_around(self, node: ast.expr, function: Callable[..., Any]) -> None:
        self.edits.wrap(node, f"{self.header.helper(function, node)}(", ")")

    def rename_attribute(self, node: ast.Attribute, name: str) -> None:
        end = self.edits.span(node)[1]
        self.edits.replace((end - len(node.attr.encode()), end), name)

    def method_to_function(self, call: ast.Call, function: str) -> None:
        """Turn `owner.method(x)` into `function(owner, x)`."""
        assert isinstance(call.func, ast.Attribute)
        dot = self.edits.find(".", self.edits.span(call.func.value)[1])
        bracket = self.edits.find("(", dot)
        self.edits.wrap(call, f"{function}(")
        self.edits.replace((dot, bracket + 1), ", " if call.args or call.keywords else "")

    def name_argument(self, call: ast.Call, index: int, keyword: str) -> None:
        """Pass a positional argument by keyword."""
        self.edits.wrap(self.argument_span(call, index), f"{keyword}=")

    def argument_span(self, call: ast.Call, index: int) -> tuple[int, int]:
        """A positional argument's place, with any brackets around it."""
        edits = self.edits
        before = call.args[index - 1] if index else call.func
        gap = edits.find("," if index else "(", edits.span(before)[1]) + 1
        start, end = edits.span(call.args[index])
        brackets = re.sub(r"#.*", "", edits.text((gap, start))).count("(")
        for _ in range(brackets):
            end = edits.find(")", end) + 1
        return (edits.find("(", gap) if brackets else start), end

    def remove_argument(self, call: ast.Call, given: ast.AST) -> None:
        """Take one of several arguments out, with its comma."""
        spans = [self.argument_span(call, index) for index in range(len(call.args))]
        spans += [self.edits.span(keyword) for keyword in call.keywords]
        index = [*call.args, *call.keywords].index(given)
        start, end = spans[index]
        if index + 1 == len(spans):
            self.edits.replace((spans[index - 1][1], end), "")
        else:
            self.edits.replace((start, spans[index + 1][0]), "")

    def add_argument(self, call: ast.Call, text: str) -> None:
        self._added_arguments.setdefault(call, []).append(text)

    def _write_arguments(self, call: ast.Call, text: str) -> None:
        given = [*call.args, *call.keywords]
        if not given:
            end = self.edits.span(call)[1]
            self.edits.replace((end - 1, end), f"{text})")
            return
        last_end = max(self.edits.span(node)[1] for node in given)
        end = self.edits.span(call)[1]
        tail = re.sub(r"#.*", "", self.edits.text((last_end, end)))
        self.edits.replace((end - 1, end), f"{' ' if ',' in tail else ', '}{text})")

    def result(self) -> tuple[str, list[int]]:
        for call, arguments in self._added_arguments.items():
            self._write_arguments(call, ", ".join(arguments))
        self.imports.write()
        self.header.write()
        return self.edits.result()
