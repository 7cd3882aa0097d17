"""One version of one file: its text, its tree, and the positions that tie them together.

Rewriting splices text at the positions of nodes, so whatever is not edited stays byte for byte.
"""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import io
import re
import tokenize
import warnings
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from migration.rewrite.syntax import Node, block_of, last_name

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# A tag is a starred first argument. It lets a call be found again after the text has changed.
SITE_TAG = re.compile(r"\*__site(\d+)__,")
_SINGLETONS = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop)


class Source:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self._nodes: list[Node] = []

    @cached_property
    def lines(self) -> list[str]:
        return LINE.findall(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [*(line.start() for line in LINE.finditer(self.text)), len(self.text)]

    @cached_property
    def tree(self) -> Node:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Old code is full of invalid escape sequences.
            tree: Node = ast.parse(self.text, str(self.path))
        tree.parent = None
        tree.source = self
        pending = [tree]
        while pending:
            node = pending.pop()
            self._nodes.append(node)
            if isinstance(node, ast.Call):
                _take_tag(node)
            child: Node
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, _SINGLETONS):
                    child.parent = node
                    child.source = self
                    pending.append(child)
        return tree

    @cached_property
    def nodes(self) -> list[Node]:
        located = [node for node in self.tree and self._nodes if hasattr(node, "lineno")]
        return sorted(located, key=lambda node: (node.lineno, node.col_offset))

    @cached_property
    def calls(self) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def classes(self) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, ast.ClassDef)]

    @cached_property
    def named(self) -> dict[str, list[Node]]:
        """Names, attributes and imports, by their spelling."""
        found = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.Name | ast.Attribute | ast.alias):
                found[last_name(node) or node.name].append(node)
        return found

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.text))

    @cached_property
    def comments(self) -> list[tuple[int, str]]:
        """Each comment, with its offset."""
        lines = io.StringIO("".join(line.rstrip("\r\n") + "\n" for line in self.lines))
        return [
            (self.line_start(token.start[0]) + token.start[1], token.string)
            for token in tokenize.generate_tokens(lines.readline)
            if token.type == tokenize.COMMENT
        ]

    @cached_property
    def lines_in_strings(self) -> set[int]:
        """Lines that continue a string literal, so that indenting them would change its value."""
        lines = io.StringIO("".join(line.rstrip("\r\n") + "\n" for line in self.lines))
        spans = [(t.start[0], t.end[0]) for t in tokenize.generate_tokens(lines.readline)]
        return {number for first, last in spans for number in range(first + 1, last + 1)}

    @cached_property
    def newline(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.text)
        return found.group() if found else "\n"

    @cached_property
    def indent_unit(self) -> str:
        blocks = (n.body[0] for n in self.tree.body if isinstance(getattr(n, "body", 0), list))
        return next(filter(None, map(self.indent, blocks)), "    ")

    def line_start(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def _offset(self, line: int, utf8_column: int) -> int:
        return self.line_start(line) + len(self.lines[line - 1].encode()[:utf8_column].decode())

    def start(self, node: Node) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Node) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def indent(self, statement: Node) -> str:
        line = self.lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def first_line(self, statement: Node, *, with_comments: bool = False) -> int:
        """Where a statement starts, counting decorators and, if asked, the comments above it."""
        line = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        block = block_of(statement)
        index = block.index(statement)
        if index == 0 and isinstance(statement.parent, ast.Module):
            return line  # What stands above is the file's heading.
        floor = block[index - 1].end_lineno if index else 0
        while with_comments and line - 1 > floor and self.lines[line - 2].lstrip().startswith("#"):
            line -= 1
        return line

    def owns_its_lines(self, statement: Node) -> bool:
        before = self.text[self.line_start(statement.lineno) : self.start(statement)]
        after = self.text[self.end(statement) : self.line_start(statement.end_lineno + 1)]
        return not before.strip() and after.strip().lstrip("; \t")[:1] in ("", "#")


def _take_tag(call: Node) -> None:
    call.site = None
    first = call.args[0] if call.args else None
    if isinstance(first, ast.Starred) and isinstance(first.value, ast.Name):
        tag = SITE_TAG.fullmatch(f"*{first.value.id},")
        if tag:
            call.site = int(tag.group(1))
            del call.args[0]
