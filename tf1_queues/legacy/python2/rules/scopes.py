"""What Python 2 only warned about: `global` after the name's use, and `import *` in a function."""

import ast

from tf1_queues.legacy.python2.editing.header import first_line
from tf1_queues.legacy.python2.editing.source import Source
from tf1_queues.legacy.python2.editing.statements import indent_of

_CODE = "python2-scope"


def apply(source: Source) -> None:
    names = source.names
    for declaration in names.nodes(ast.Global):
        scope = names.scope(declaration)
        uses = (node for name in declaration.names for node in names.named(name))
        if any(names.scope(use) is scope and use.lineno < declaration.lineno for use in uses):
            _move_to_top(source, declaration, scope)
    for statement in names.nodes(ast.ImportFrom):
        if statement.names[0].name == "*" and names.scope(statement) is not source.tree:
            source.imports.change(
                statement.names[0], f"exec({ast.unparse(statement)!r}, globals())"
            )
            message = "`import *` is no longer allowed in a function"
            source.fixed(statement, _CODE, message, "import the names that you use")


def _move_to_top(source: Source, declaration: ast.Global, scope: ast.AST) -> None:
    source.statements.remove(declaration)
    if isinstance(scope, ast.FunctionDef):
        first = scope.body[ast.get_docstring(scope) is not None]
        line = first_line(first)
        if (indent := indent_of(source.edits, first)) is None:
            source.edits.wrap(first, f"{ast.unparse(declaration)}; ")
        else:
            source.edits.insert_lines(line, [indent + ast.unparse(declaration)], rank=9)
    message = "`global` must now come before the name's first use"
    source.fixed(declaration, _CODE, message, "move it to the top of the function")
