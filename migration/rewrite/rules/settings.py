"""A plain value that is set in the same `if` as per-record code stays outside."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.region import Region, variable_reads
from migration.rewrite.edits import code_of, indented, text_of
from migration.rewrite.project import Project
from migration.rewrite.syntax import Node, branches_of, holder_in, statement_of, within


def separate_a_setting(project: Project, region: Region) -> bool:
    """Move its assignments ahead of the block, under a copy of the block's conditions."""
    for leak in region.leaks:
        for block in {holder_in(region.inside, binding) for binding in bindings_of(leak)} - {None}:
            bindings = [each for each in bindings_of(leak) if within(each, block)]
            statements = [statement_of(each) for each in bindings]
            lines = _copied(region, block, statements)
            name = text_of(leak)
            reads = [read for read in variable_reads(block) if text_of(read) == name]
            sees_only_these = all(bindings_of(read) <= set(bindings) for read in reads)
            if lines and sees_only_these and not any(map(is_in_place, bindings)):
                moved = edits.before(block, lines, above_comments=True)
                project.apply([moved, *edits.delete(statements)])
                return True
    return False


def _copied(region: Region, block: Node, statements: list[Node]) -> list[str] | None:
    """`block` with only `statements` left in it, if nothing in them needs a record."""
    if not isinstance(block, ast.If):
        return None
    branches = branches_of(block)
    tests = [branch[0].parent.test for branch in branches[:-1]]
    is_plain = all(
        isinstance(each, ast.Assign)
        and len(each.targets) == 1
        and any(each in branch for branch in branches)
        and each.source.owns_its_lines(each)
        for each in statements
    )
    if not is_plain or any(isinstance(n, ast.Call) for test in tests for n in ast.walk(test)):
        return None
    for code in [*tests, *(each.value for each in statements)]:
        if any(region.holds(b) for read in variable_reads(code) for b in bindings_of(read)):
            return None
    kept = [[text_of(each) for each in branch if each in statements] for branch in branches]
    heads = [f"{'elif' if i else 'if'} {code_of(test)}:" for i, test in enumerate(tests)]
    pairs = list(zip([*heads, "else:"], kept, strict=True))
    while not pairs[-1][1]:
        pairs.pop()
    return [line for head, body in pairs for line in [head, *indented(body or ["pass"])]]
