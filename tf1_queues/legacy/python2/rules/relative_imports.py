"""Inside a package, Python 2's `import helper` looked beside the importing file first."""

import ast

from tf1_queues.legacy.python2.editing.imports import import_statement
from tf1_queues.legacy.python2.editing.names import bound_name
from tf1_queues.legacy.python2.editing.source import Source
from tf1_queues.legacy.python2.editing.statements import indent_of
from tf1_queues.legacy.python2.program import module_file


def apply(source: Source) -> None:
    if source.setting.role == "script" or "absolute_import" in source.futures:
        return
    for statement in source.names.nodes(ast.ImportFrom):
        if not statement.level and _is_sibling(source, statement.module or ""):
            old = source.edits.text(statement)
            _change(source, statement, "from ." + old.removeprefix("from").lstrip())
    for plain in source.names.nodes(ast.Import):
        if any(_is_sibling(source, alias.name) for alias in plain.names):
            _change(source, plain, "; ".join(_explicit(source, alias) for alias in plain.names))


def _is_sibling(source: Source, dotted: str) -> bool:
    sibling = module_file(source.path.parent, dotted.partition(".")[0])
    return sibling is not None and sibling != source.path


def _explicit(source: Source, alias: ast.alias) -> str:
    if not _is_sibling(source, alias.name):
        return ast.unparse(ast.Import([alias]))
    package, _, module = alias.name.rpartition(".")
    if package and not alias.asname:  # `import a.b` loads a.b but binds a.
        loading = import_statement(f".{alias.name}", source.header.free_name(f"_{module}"))
        return f"{loading}; from . import {bound_name(alias)}"
    return f"from .{package} import {module}" + f" as {alias.asname}" * bool(alias.asname)


def _change(source: Source, statement: ast.stmt, new: str) -> None:
    edits = source.edits
    indent = indent_of(edits, statement)
    if indent is not None and source.setting.role == "both":
        inner = edits.newline + indent + ("\t" if "\t" in indent else "    ")
        otherwise = f"{edits.newline}{indent}else:  # Run as a script.{inner}"
        new = f"if __package__:{inner}{new}{otherwise}{edits.text(statement)}"
    elif indent is not None:
        new = new.replace("; ", edits.newline + indent)
    edits.replace(statement, new)
    message = "Python 2 found this module beside the file, by an implicit relative import"
    source.fixed(statement, "python2-import", message, "use `from . import ...`")
