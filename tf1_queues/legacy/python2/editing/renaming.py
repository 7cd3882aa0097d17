"""Pointing every use of an old dotted name at its replacement."""

import ast
import builtins
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tf1_queues.legacy.python2.editing.imports import import_statement
from tf1_queues.legacy.python2.editing.names import bound_name
from tf1_queues.legacy.python2.editing.source import Source

# A dotted name ("builtins.float" for a builtin), or a helper function that travels with the file.
Replacement = str | Callable[..., Any]


def describe(replacement: Replacement) -> str:
    if isinstance(replacement, str):
        return f"use {replacement.removeprefix('builtins.')}"
    return "use a small function that does what it did"


def spell(source: Source, replacement: Replacement, at: ast.AST) -> str:
    if not isinstance(replacement, str):
        return source.header.helper(replacement, at)
    if replacement.startswith("-"):
        negated = f"-{spell(source, replacement[1:], at)}"
        return f"({negated})" if isinstance(source.names.parent(at), ast.BinOp) else negated
    module, _, name = replacement.rpartition(".")
    if module == "builtins":
        return source.builtin(name, at)
    if isinstance(at, ast.Attribute) and source.names.dotted(at.value) == module:
        return f"{source.edits.text(at.value)}.{name}"
    return f"{source.header.module(module, at)}.{name}"


def rebind(source: Source, alias: ast.alias, replacement: Replacement) -> None:
    """Make an imported name mean the replacement, so that its uses stay as they are."""
    name = bound_name(alias)
    names = source.names
    if isinstance(replacement, str):
        if replacement.startswith("-"):
            source.imports.change(alias, f"{name} = {spell(source, replacement, alias)}")
        else:
            source.imports.change(alias, import_statement(replacement, name))
        return
    at_top = names.parent(names.parent(alias)) is names.tree
    is_only_binding = at_top and names.bindings(name, alias) == [alias]
    keep_name = is_only_binding and not source.setting.in_memory
    helper = source.header.helper(replacement, alias, name if keep_name else None)
    if helper == name:
        source.imports.change(alias)
    else:
        source.header.needed_before(alias)
        source.imports.change(alias, f"{name} = {helper}")


def rename(
    source: Source,
    table: Mapping[str, Replacement],
    code: str,
    why: str,
    *,
    imports_only: bool = False,
) -> None:
    """Apply the table to attributes, `from` imports and star imports. `why` follows the name."""
    for node, old in _uses(source, table):
        if imports_only and isinstance(node, ast.Attribute):
            continue
        # A fallback for one of SciPy's image functions would give other pixels.
        if source.is_guarded(node) and not old.startswith("scipy."):
            continue
        if isinstance(node, ast.alias):
            rebind(source, node, table[old])
        else:
            source.edits.replace(node, spell(source, table[old], node))
        source.fixed(node, code, f"{old} {why}", describe(table[old]))


def _uses(source: Source, table: Mapping[str, Replacement]) -> Iterator[tuple[ast.AST, str]]:
    names = source.names
    for alias in names.nodes(ast.alias):
        old = names.imported(alias)
        if old in table and isinstance(names.parent(alias), ast.ImportFrom):
            yield alias, old
        elif alias.name == "*":
            yield from _starred_uses(source, old[:-1], table)
    for old, nodes in names.references.items():
        if old in table:
            yield from ((node, old) for node in nodes if isinstance(node, ast.Attribute))


def _starred_uses(
    source: Source, prefix: str, table: Mapping[str, Replacement]
) -> Iterator[tuple[ast.AST, str]]:
    for dotted, nodes in source.names.references.items():
        name = dotted.removeprefix("builtins.")
        if name != dotted and prefix + name in table and not hasattr(builtins, name):
            yield from ((node, prefix + name) for node in nodes)
