"""`print >>stream, x` parses as Python 3, so it survives in programs that are taken for it."""

import ast

from tf1_queues.legacy.python2.editing.edits import Piece
from tf1_queues.legacy.python2.editing.source import Source


def apply(source: Source) -> None:
    for node in source.names.references.get("builtins.print", ()):
        shift = source.names.parent(node)
        if not (isinstance(shift, ast.BinOp) and isinstance(shift.op, ast.RShift)):
            continue
        whole = source.names.parent(shift)
        items = whole.elts[1:] if isinstance(whole, ast.Tuple) else []
        replaced = whole if isinstance(whole, ast.Tuple) else shift
        pieces: list[Piece] = [piece for item in items for piece in (item, ", ")]
        ending = "end=' ', " * source.edits.text(replaced).endswith(",")
        source.edits.replace(replaced, "print(", *pieces, f"{ending}file=", shift.right, ")")
        source.fixed(node, "python2-syntax", "print >> is Python 2", "use print(..., file=...)")
