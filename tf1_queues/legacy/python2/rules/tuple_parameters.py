"""`def f((x, y))`: the syntax step left a marked parameter, which is unpacked here."""

import ast
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf1_queues.legacy.python2.editing.source import Source

MARK = "Python 2 tuple parameter "


def apply(source: "Source") -> None:
    edits = source.edits
    for function in source.names.nodes(ast.FunctionDef):
        unpackings = []
        for parameter in function.args.args:
            match parameter.annotation:
                case ast.Constant(value=str(text)) if text.startswith(MARK):
                    edits.replace(parameter, parameter.arg)
                    unpackings.append(f"{text.removeprefix(MARK)[1:-1]} = {parameter.arg}")
        if not unpackings:
            continue
        first = function.body[0]
        indent = edits.text((edits.line_start(first.lineno), edits.span(first)[0]))
        if indent.strip():
            edits.wrap(first, "".join(f"{each}; " for each in unpackings))
            continue
        line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
        if ast.get_docstring(function) is not None:
            line = (first.end_lineno or line) + 1
        edits.insert_lines(line, [indent + each for each in unpackings])
