"""Changes to text, addressed by the nodes of its tree."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass

from migration.rewrite.source import LINE, Source
from migration.rewrite.syntax import Node, block_of, statement_of

# Generated code is indented with this, and `render` swaps it for the file's own unit.
INDENT = "\x01"


@dataclass(frozen=True)
class Edit:
    source: Source
    start: int
    end: int
    text: str


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def render(lines: Iterable[str], source: Source, indent: str) -> str:
    """Generated lines, in the indentation and line ends of `source`."""
    rendered = []
    for line in lines:
        code = line.lstrip(INDENT)
        margin = indent + source.indent_unit * (len(line) - len(code)) if code else ""
        rendered.append(margin + code + source.newline)
    return "".join(rendered)


def text_of(node: Node, changes: Iterable[Edit] = ()) -> str:
    source = node.source
    return _spliced(source, source.start(node), source.end(node), changes)


def code_of(node: Node) -> str:
    """The text of an expression, fit to stand anywhere a whole expression can."""
    text, source = text_of(node), node.source
    if node.lineno == node.end_lineno:
        return text
    has_comment = any(source.start(node) < at < source.end(node) for at, _ in source.comments)
    in_string = source.lines_in_strings & set(range(node.lineno + 1, node.end_lineno + 1))
    joined = re.sub(r"[ \t]*\\?[\r\n]\s*", " ", re.sub(r"(?<=[(\[{])[ \t]*[\r\n]\s*", "", text))
    if not has_comment and not in_string and len(joined) < 80:
        return joined
    try:
        ast.parse(text)
    except SyntaxError:
        return f"({text})"
    return text


def argument(node: Node) -> str:
    """The text of an expression, fit to be one argument of a call."""
    text = code_of(node)
    is_bare = isinstance(node, ast.Tuple) and ast.dump(ast.parse(f"[{text}]")) != ast.dump(
        ast.parse(f"[({text})]")
    )
    return f"({text})" if is_bare else text


def operand(node: Node) -> str:
    """The text of an expression, fit to stand beside an operator."""
    atoms = ast.Name | ast.Attribute | ast.Constant | ast.Call | ast.Subscript | ast.List
    return code_of(node) if isinstance(node, atoms) else f"({code_of(node)})"


def replace(node: Node, text: str) -> Edit:
    return Edit(node.source, node.source.start(node), node.source.end(node), text)


def before(node: Node, lines: Iterable[str], *, above_comments: bool = False) -> Edit:
    """Insert lines ahead of the statement that holds `node`."""
    statement = statement_of(node)
    source = statement.source
    at = source.line_start(source.first_line(statement, with_comments=above_comments))
    return Edit(source, at, at, render(lines, source, source.indent(statement)))


def after(node: Node, lines: Iterable[str]) -> Edit:
    statement = statement_of(node)
    source = statement.source
    at = source.line_start(statement.end_lineno + 1)
    unended = "" if source.text[at - 1] in "\r\n" else source.newline
    return Edit(source, at, at, unended + render(lines, source, source.indent(statement)))


def replace_statement(statement: Node, lines: Iterable[str]) -> Edit:
    source = statement.source
    start = source.line_start(source.first_line(statement))
    text = render(lines, source, source.indent(statement))
    return Edit(source, start, source.line_start(statement.end_lineno + 1), text)


def delete(statements: list[Node]) -> list[Edit]:
    """Delete statements, leaving `pass` in a block that would be empty."""
    edits = []
    for statement in statements:
        block = block_of(statement)
        emptied = statement is block[0] and all(other in statements for other in block)
        edits.append(replace_statement(statement, ["pass"] if emptied else []))
    return edits


def reindented(
    source: Source, first: int, last: int, old: str, new: str, changes: Iterable[Edit] = ()
) -> str:
    """Lines `first` to `last`, moved from one indentation to another.

    `changes` must each lie within a line and keep it one line.
    """
    text = _spliced(source, source.line_start(first), source.line_start(last + 1), changes)
    lines = []
    for number, line in enumerate(LINE.findall(text), first):
        if line.strip() and line.startswith(old) and number not in source.lines_in_strings:
            line = new + line[len(old) :]
        lines.append(line if line[-1] in "\r\n" else line + source.newline)
    return "".join(lines)


def applied(source: Source, edits: list[Edit]) -> str:
    """The text after `edits`. A comment that they would drop moves above its statement."""
    written = "".join(edit.text for edit in edits)
    rescued = []
    for edit in edits:
        if "#" not in source.text[edit.start : edit.end]:
            continue
        for at, comment in source.comments:
            if edit.start <= at < edit.end and comment.rstrip() not in written:
                rescued.append(_comment_above(source, edit.start, comment))
    edits = sorted(rescued + edits, key=lambda edit: (edit.start, edit.end))
    text = _spliced(source, 0, len(source.text), edits)
    seams, growth = set(), 0
    for edit in edits:
        if source.text[edit.start - 1 : edit.start] in "\r\n" and edit.text[-1:] in "\r\n":
            seams |= {edit.start + growth, edit.start + growth + len(edit.text)}
        growth += len(edit.text) - (edit.end - edit.start)
    for seam in sorted(seams, reverse=True):
        text = _tidied(text[:seam], text[seam:])
    return text


def _tidied(head: str, tail: str) -> str:
    """Join two runs of whole lines, without piling up the blank lines of both."""
    kept, rest = LINE.findall(head), LINE.findall(tail)
    above = next((n for n, line in enumerate(reversed(kept)) if line.strip()), 0)
    below = next((n for n, line in enumerate(rest) if line.strip()), len(rest))
    if below == len(rest):
        return "".join(kept[: len(kept) - above])
    opens_block = kept and re.match(r"[^#]*:\s*$", kept[-1])
    return head + "".join(rest[below if opens_block else min(above, below) :])


def _comment_above(source: Source, offset: int, comment: str) -> Edit:
    started = (
        node
        for node in reversed(source.nodes)
        if isinstance(node, ast.stmt) and source.line_start(node.lineno) <= offset
    )
    return before(next(started, source.tree.body[0]), [comment])


def _spliced(source: Source, start: int, end: int, edits: Iterable[Edit]) -> str:
    inside = (edit for edit in edits if start <= edit.start and edit.end <= end)
    pieces = []
    for edit in sorted(inside, key=lambda edit: (edit.start, edit.end)):
        if edit.start < start:
            raise ValueError(f"two edits of {source.path} overlap")
        pieces += [source.text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, source.text[start:end]])
