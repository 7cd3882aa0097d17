"""Adds the imports of the modules and helpers that edits rely on, near the top of the file."""

import ast
import sys
from collections.abc import Callable
from typing import Protocol

from tf1_queues.source import imports
from tf1_queues.source.definitions import Definition, with_needs
from tf1_queues.source.editor import Editor
from tf1_queues.source.file import last_line
from tf1_queues.source.names import Names
from tf1_queues.source.syntax import Scope, first_line, top_statement

_USUAL_ALIASES = {"numpy": "np", "PIL.Image": "Image", "PIL.ImageFilter": "ImageFilter"}
#: Its import stands for that of the helpers, until `port` knows where their module will be.
PLACEHOLDER = "__tf1_helpers__"


class Helper(Protocol):
    """A top-level function or class of ours."""

    __name__: str

    def __hash__(self) -> int: ...


def _definition_of(helper: Helper | Definition) -> Definition:
    if isinstance(helper, Definition):
        return helper
    return Definition(helper.__module__, helper.__name__)


class Header:
    """With `in_memory`, helpers are imported from this package. `name_of` names them."""

    def __init__(
        self, names: Names, editor: Editor, name_of: Callable[[Definition], str], *, in_memory: bool
    ) -> None:
        self._names, self._editor, self._in_memory = names, editor, in_memory
        self._name_of = name_of
        self._file = names.file
        self._imports: dict[str, tuple[str, str]] = {}  # Module -> spelling, statement.
        self.helpers: dict[Definition, str] = {}  # With the file's name for each.
        self._set_up: dict[str, None] = {}
        self._first_need = sys.maxsize  # The line of the first top statement that needs a helper.
        self._assigned_by_import: set[ast.stmt] = set()
        self._taken: set[str] = set()

    def module(self, dotted: str, at: ast.AST) -> str:
        """A spelling of the module that holds at `at`, by an import of ours if need be."""
        return self._module(dotted, at, top_statement(at).lineno)

    def builtin(self, name: str, at: ast.AST) -> str:
        """A spelling of a builtin that holds even where the user has a variable of that name."""
        return name if self._names.is_builtin(name, at) else f"{self.module('builtins', at)}.{name}"

    def _module(self, dotted: str, at: ast.AST, line: int) -> str:
        for alias in self._file.nodes(ast.alias):
            if (
                dotted in (imports.imported_name(alias), imports.bound_to(alias))
                and imports.is_top_level(alias)
                and top_statement(alias).lineno < line
                and self._means_only(imports.bound_name(alias), imports.bound_to(alias), at)
            ):
                return imports.bound_name(alias) if imports.bound_to(alias) == dotted else dotted
        if dotted not in self._imports:
            self._imports[dotted] = self._new_import(dotted)
        return self._imports[dotted][0]

    def _means_only(self, name: str, dotted: str, at: ast.AST) -> bool:
        bindings = self._names.bindings(name, at)
        return all(
            isinstance(each, ast.alias) and imports.bound_to(each) == dotted for each in bindings
        )

    def _new_import(self, dotted: str) -> tuple[str, str]:
        names, root = self._names, dotted.partition(".")[0]
        if dotted in _USUAL_ALIASES or self._in_memory:
            name = self.free_name(_USUAL_ALIASES.get(dotted, "_" + dotted.replace(".", "_")))
            return name, imports.import_statement(dotted, name)
        if names.starred.get(root, root) == root and all(
            self._means_only(root, root, at) for at in (self._file.tree, *names.named(root))
        ):
            return dotted, f"import {dotted}"
        name = self.free_name("_" + dotted.replace(".", "_"))
        return name, imports.import_statement(dotted, name, as_module=True)

    def free_name(self, name: str) -> str:
        while name in self._names.used or name in self._names.starred or name in self._taken:
            name = f"{name}_" if name.startswith("_") else f"_{name}"
        self._taken.add(name)
        return name

    def helper(self, function: Helper | Definition, at: ast.AST, name: str | None = None) -> str:
        """The name under which the file can use `function`; `name`, if it has none yet."""
        self._first_need = min(self._first_need, top_statement(at).lineno)
        definition = _definition_of(function)
        if definition not in self.helpers:
            self.helpers[definition] = name or self.free_name(self._name_of(definition))
        return self.helpers[definition]

    def set_up(self, statement: str) -> None:
        """Run a statement, once, below the import of the helpers."""
        self._set_up[statement] = None

    def has(self, function: Helper) -> bool:
        """Whether the file gets this helper, by itself or through another."""
        return any(_definition_of(function) in with_needs(each) for each in self.helpers)

    def needed_before(self, alias: ast.alias) -> None:
        """Note an import that has become an assignment from a helper."""
        self._assigned_by_import.add(top_statement(alias))

    def superseded(self) -> list[ast.alias]:
        """The file's own plain imports that an added one repeats, further up."""
        added = {statement for _, statement in self._imports.values() if not self._in_memory}
        plain = (each for each in self._file.tree.body if isinstance(each, ast.Import))
        return [each.names[0] for each in plain if ast.unparse(each) in added]

    def write(self) -> None:
        statements = []
        if self._in_memory:
            homes = ((".".join(definition), name) for definition, name in self.helpers.items())
            statements = [imports.import_statement(dotted, name) for dotted, name in homes]
        elif self.helpers:
            line = self._helper_line()
            rank = 4 if line == self.first_code_line() else -1  # With the imports above it.
            self._editor.insert_lines(line, [f"import {PLACEHOLDER}"], rank=rank)
            if self._set_up:
                self._editor.insert_lines(line, ["", *self._set_up], rank=5)
        statements += sorted(statement for _, statement in self._imports.values())
        if statements:
            self._editor.insert_lines(self.first_code_line(), statements, rank=1)

    def first_code_line(self) -> int:
        """The first line on which an import may go: below the docstring and `__future__`."""
        tree, line = self._file.tree, 1
        for index, statement in enumerate(tree.body):
            is_docstring = index == 0 and ast.get_docstring(tree) is not None
            if not is_docstring and getattr(statement, "module", None) != "__future__":
                is_import = isinstance(statement, ast.Import | ast.ImportFrom)
                return first_line(statement) if is_import or index == 0 else line
            line = last_line(statement) + 1
        return line

    def _helper_line(self) -> int:
        """The line after the imports that open the file, or sooner if they need a helper."""
        line = self.first_code_line()
        for statement in self._file.tree.body:
            if statement in self._assigned_by_import:
                break
            if isinstance(statement, ast.Import | ast.ImportFrom):
                line = max(line, last_line(statement) + 1)
            elif statement.lineno >= self._first_need or isinstance(statement, Scope):
                break
        return line
