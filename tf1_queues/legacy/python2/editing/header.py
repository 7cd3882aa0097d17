"""The imports and helper functions that edits rely on, added near the top of the file."""

import ast
import inspect
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tf1_queues.legacy.python2.editing.edits import Edits
from tf1_queues.legacy.python2.editing.helper_text import HelperText
from tf1_queues.legacy.python2.editing.imports import import_statement
from tf1_queues.legacy.python2.editing.names import Names, bound_name

Helper = Callable[..., Any]
_USUAL_ALIASES = {"numpy": "np", "PIL.Image": "Image", "PIL.ImageFilter": "ImageFilter"}


class Header:
    def __init__(self, names: Names, edits: Edits, *, in_memory: bool) -> None:
        self._names, self._edits, self._in_memory = names, edits, in_memory
        self._imports: dict[str, tuple[str, str]] = {}  # Module -> spelling, statement.
        self._helpers: dict[Helper, str] = {}
        self._first_need: Any = None
        self._assigned_by_import: set[ast.AST] = set()
        self._taken: set[str] = set()

    def module(self, dotted: str, at: ast.AST) -> str:
        """A spelling of the module that holds at `at`, by an import of ours if need be."""
        return self._module(dotted, at, self._names.top_statement(at).lineno)

    def _module(self, dotted: str, at: ast.AST, line: int) -> str:
        names = self._names
        for alias in names.nodes(ast.alias):
            statement, name = names.parent(alias), bound_name(alias)
            if (
                names.imported(alias) == dotted
                and names.parent(statement) is names.tree
                and statement.lineno < line
                and self._means_only(name, names.bound_to(alias), at)
            ):
                return name if names.bound_to(alias) == dotted else dotted
        if dotted not in self._imports:
            self._imports[dotted] = self._new_import(dotted)
        return self._imports[dotted][0]

    def _means_only(self, name: str, dotted: str, at: ast.AST) -> bool:
        bindings = self._names.bindings(name, at)
        return all(isinstance(b, ast.alias) and self._names.bound_to(b) == dotted for b in bindings)

    def _new_import(self, dotted: str) -> tuple[str, str]:
        names, root = self._names, dotted.partition(".")[0]
        if dotted in _USUAL_ALIASES or self._in_memory:
            name = self.free_name(_USUAL_ALIASES.get(dotted, "_" + dotted.replace(".", "_")))
            return name, import_statement(dotted, name)
        if names.starred.get(root, root) == root and all(
            self._means_only(root, root, at) for at in (names.tree, *names.named(root))
        ):
            return dotted, f"import {dotted}"
        name = self.free_name("_" + dotted.replace(".", "_"))
        return name, import_statement(dotted, name, as_module=True)

    def free_name(self, name: str) -> str:
        while name in self._names.used or name in self._names.starred or name in self._taken:
            name = f"{name}_" if name.startswith("_") else f"_{name}"
        self._taken.add(name)
        return name

    def helper(self, function: Helper, at: ast.AST, name: str | None = None) -> str:
        """The name under which the file can call `function`; `name`, if it has none yet."""
        statement = self._names.top_statement(at)
        if self._first_need is None or statement.lineno < self._first_need.lineno:
            self._first_need = statement
        if function not in self._helpers:
            self._helpers[function] = name or self.free_name(f"_{function.__name__}")
        return self._helpers[function]

    def needed_before(self, alias: ast.alias) -> None:
        """Note an import that has become an assignment from a helper."""
        self._assigned_by_import.add(self._names.top_statement(alias))

    def write(self) -> None:
        if self._in_memory:
            homes = {f"{f.__module__}.{f.__name__}": name for f, name in self._helpers.items()}
            statements = [import_statement(dotted, name) for dotted, name in homes.items()]
        else:
            statements = []
            self._write_helpers()
        statements += sorted(statement for _, statement in self._imports.values())
        if statements:
            self._edits.insert_lines(self.first_code_line(), statements, rank=1)

    def first_code_line(self) -> int:
        """The first line on which an import may go: below the docstring and `__future__`."""
        tree = self._names.tree
        for index, statement in enumerate(tree.body):
            is_docstring = index == 0 and ast.get_docstring(tree) is not None
            if not is_docstring and getattr(statement, "module", None) != "__future__":
                if isinstance(statement, ast.Import | ast.ImportFrom) or index == 0:
                    return first_line(statement)
                return (tree.body[index - 1].end_lineno or 0) + 1
        return (tree.body[-1].end_lineno or 0) + 1 if tree.body else 1

    def _write_helpers(self) -> None:
        if not self._helpers:
            return
        indent = self._indent_unit()
        lines: list[str] = []
        written = 0
        while written < len(self._helpers):  # A helper may bring others with it.
            function = list(self._helpers)[written]
            written += 1
            text = HelperText(function)
            module = vars(sys.modules[function.__module__])
            needed = sorted(text.globals & set(module))
            spellings = {name: self._spell(module[name]) for name in needed}
            spellings[function.__name__] = self._helpers[function]
            lines += ["", "", *text.lines(spellings, indent)]
        line = self._helper_line()
        following = self._edits.text((self._edits.line_start(line), len(self._edits.data)))
        blank = len(following[: len(following) - len(following.lstrip())].splitlines())
        lines = lines[2:] if line == 1 and not self._imports else lines
        self._edits.insert_lines(line, lines + [""] * (2 - blank if following else 0), rank=5)

    def _spell(self, value: Any) -> str:
        if isinstance(value, ModuleType):
            return self._module(value.__name__, self._names.tree, self._helper_line())
        assert inspect.isfunction(value) or inspect.isclass(value), "helpers use no constants"
        return self.helper(value, self._first_need)

    def _helper_line(self) -> int:
        """After the imports that open the file, or sooner if a helper is needed among them."""
        line = self.first_code_line()
        for statement in self._names.tree.body:
            if statement in self._assigned_by_import:
                break
            if isinstance(statement, ast.Import | ast.ImportFrom):
                line = max(line, (statement.end_lineno or 0) + 1)
            elif statement.lineno >= self._first_need.lineno or hasattr(
                statement, "decorator_list"
            ):
                break
        return line

    def _indent_unit(self) -> str:
        found = re.search(r"(?m)^(?:def|class|if|for|with) .*:\s*[\r\n]([ \t]+)\S", self._whole())
        return found[1] if found and found[1] in ("\t", "  ") else "    "

    def _whole(self) -> str:
        return self._edits.text((0, len(self._edits.data)))


def first_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", [])
    return int(decorators[0].lineno if decorators else statement.lineno)
