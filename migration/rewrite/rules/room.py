"""Makes room for new statements: splits one-liners and conditional expressions, names values."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of
from migration.rewrite.edits import Edit, code_of, indented, text_of
from migration.rewrite.markers import temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.syntax import (
    COMPREHENSIONS,
    Node,
    ancestors,
    block_of,
    is_elif,
    scope_of,
    statement_of,
    within,
)


def make_room(project: Project, node: Node) -> bool:
    """Move towards code in which statements can go before `node`. True if the text changed."""
    statement = statement_of(node)
    if isinstance(scope_of(statement), ast.ClassDef):
        raise Declined(node, "it is built in the body of a class")
    if not statement.source.owns_its_lines(statement):
        project.apply(_one_to_a_line(block_of(statement)))
        return True
    for above in ancestors(node):
        if above is statement:
            break
        if isinstance(above, ast.IfExp) and not within(node, above.test):
            project.apply([_as_if_statement(statement, above)])
            return True
        if isinstance(above, ast.ListComp) and getattr(statement, "value", None) is above:
            project.apply(as_loop(above))
            return True
        if isinstance(above, COMPREHENSIONS) and within(node, above.generators[0].iter):
            continue  # That part is evaluated once, before the loop.
        if isinstance(above, (*COMPREHENSIONS, ast.Lambda, ast.BoolOp, ast.arguments)):
            raise Declined(node, "it is built inside a lambda, a comprehension or an `and`/`or`")
    if isinstance(statement, ast.While) or is_elif(statement):
        raise Declined(node, "it is built inside a condition")
    return False


def named(node: Node, name: str) -> list[Edit]:
    """Edits that give `node` a variable of its own."""
    variable = temporary(name)
    return [edits.before(node, [f"{variable} = {code_of(node)}"]), edits.replace(node, variable)]


def as_loop(comprehension: Node) -> list[Edit]:
    """Edits that build the list of a comprehension with a loop."""
    targets = getattr(comprehension.parent, "targets", [])
    name = targets[0].id if len(targets) == 1 and isinstance(targets[0], ast.Name) else None
    is_free = name and not any(getattr(n, "id", "") == name for n in ast.walk(comprehension))
    result = name if name and is_free else temporary("items")
    lines = [f"{result}.append({code_of(comprehension.elt)})"]
    for generator in reversed(comprehension.generators):
        for condition in reversed(generator.ifs):
            lines = [f"if {code_of(condition)}:", *indented(lines)]
        lines = [f"for {code_of(generator.target)} in {code_of(generator.iter)}:", *indented(lines)]
        _check_unshadowed(comprehension, generator.target)
    statements = [f"{result} = []", *lines]
    if is_free:
        return [edits.replace_statement(comprehension.parent, statements)]
    return [edits.before(comprehension, statements), edits.replace(comprehension, result)]


def _check_unshadowed(comprehension: Node, target: Node) -> None:
    names = {name.id for name in ast.walk(target) if isinstance(name, ast.Name)}
    for use in ast.walk(scope_of(comprehension)):
        if isinstance(use, ast.Name) and use.id in names and not within(use, comprehension):
            later = use.lineno > comprehension.lineno and isinstance(use.ctx, ast.Load)
            if later and any(each.lineno <= comprehension.lineno for each in bindings_of(use)):
                raise Declined(use, f"a loop in place of the comprehension would change {use.id}")


def _as_if_statement(statement: Node, choice: Node) -> Edit:
    if not isinstance(statement, ast.Assign | ast.Return | ast.Expr):
        raise Declined(choice, "it is built inside a conditional expression")
    then, otherwise = (
        text_of(statement, [edits.replace(choice, code_of(branch))])
        for branch in (choice.body, choice.orelse)
    )
    if statement.value is choice:  # Parentheses around the choice are no longer needed.
        head = "".join(f"{text_of(t)} = " for t in getattr(statement, "targets", []))
        head = "return " if isinstance(statement, ast.Return) else head
        then, otherwise = head + code_of(choice.body), head + code_of(choice.orelse)
    lines = [f"if {code_of(choice.test)}:", *indented([then]), "else:", *indented([otherwise])]
    return edits.replace_statement(statement, lines)


def _one_to_a_line(block: list[Node]) -> list[Edit]:
    source = block[0].source
    start = source.start(block[0])
    header = source.text[source.line_start(block[0].lineno) : start]
    indent = source.indent(block[0])
    changes = []
    if header.strip():
        indent = source.indent(block[0].parent) + source.indent_unit
        spaces = len(header) - len(header.rstrip())
        changes.append(Edit(source, start - spaces, start, source.newline + indent))
    for first, second in zip(block, block[1:], strict=False):
        if first.end_lineno == second.lineno:
            gap = source.end(first), source.start(second)
            changes.append(Edit(source, *gap, source.newline + indent))
    if not changes:
        raise Declined(block[0], "its statement cannot be given a line of its own")
    return changes
