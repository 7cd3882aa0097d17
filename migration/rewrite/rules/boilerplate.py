"""Removes start_queue_runners, and a Coordinator that served nothing else."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import re
from pathlib import Path

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.analysis.vocabulary import api_of
from migration.rewrite.edits import Edit
from migration.rewrite.project import KNOWN_LIBRARIES, Project
from migration.rewrite.source import SITE_TAG
from migration.rewrite.syntax import (
    Node,
    ancestors,
    block_of,
    is_elif,
    method_call,
    scope_of,
    statement_of,
    within,
)

_EMPTIED = "__emptied__"
# Ways in which a graph gets runners that no call in the source shows.
_HIDDEN_RUNNERS = re.compile(
    r"import_meta_graph|saved_model\.loader|import_module|load_source|__import__|add_queue_runner|"
    r"contrib\.(training|learn|data)|slim\.data\b|learn\.io|\bexec\b|execfile"
)


def remove_boilerplate(project: Project, ported: set[Path]) -> None:
    for path in sorted(set(project.sources) - project.read_only):
        has_any = re.search("start_queue_runners|Coordinator", project.sources[path].text)
        is_done = has_any and project.related(path) & ported and _has_no_runners(project, path)
        while is_done and project.tree(path) and _remove_one(project, path):
            pass


def _has_no_runners(project: Project, path: Path) -> bool:
    for file in project.related(path):
        text = re.sub(r"#.*", "", project.sources[file].text)
        if SITE_TAG.search(text) or _HIDDEN_RUNNERS.search(text):
            return False
        if project.foreign_imports[file] - KNOWN_LIBRARIES or file in project.unparsable:
            return False
    return True


def _remove_one(project: Project, path: Path) -> bool:
    for mark in project.sources[path].named[_EMPTIED][:1]:
        project.apply(_without_finally(mark))
        return True
    calls = project.sources[path].calls
    for rule, api in (
        (_without_start, "start_queue_runners"),
        (_without_coordinator, "Coordinator"),
    ):
        for call in calls:
            changes = rule(project, call) if api_of(project, call) == api else []
            if changes:
                project.apply(changes)
                return True
    return False


def _without_start(project: Project, call: Node) -> list[Edit]:
    statement = statement_of(call)
    targets = getattr(statement, "targets", [])
    if getattr(statement, "value", None) is not call or not _can_go(statement) or len(targets) > 1:
        return [edits.replace(call, "[]")]
    reads = [read for target in targets for read in reads_of(project, target)]
    joins = [
        read.parent.parent if isinstance(read.parent, ast.keyword) else read.parent
        for read in reads
    ]
    if not all(map(_is_join, joins)) or any(
        len(bindings_of(read)) != 1 and not _all_starts(project, read) for read in reads
    ):
        return [edits.replace(call, "[]")]
    emptied = [edits.replace(join, f"{edits.text_of(join.func)}()") for join in joins]
    return [*emptied, *_deletion([statement])]


def _all_starts(project: Project, read: Node) -> bool:
    values = [getattr(binding.parent, "value", None) for binding in bindings_of(read)]
    return bool(values) and all(api_of(project, each) == "start_queue_runners" for each in values)


def _is_join(call: Node) -> bool:
    return isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "join"


def _without_coordinator(project: Project, call: Node) -> list[Edit]:
    targets = getattr(call.parent, "targets", [])
    if len(targets) != 1 or not isinstance(targets[0], ast.Name):
        return []
    reads = reads_of(project, targets[0])
    uses = [method_call(read) for read in reads]
    if None in uses or any(
        len(bindings_of(r)) != 1 or scope_of(r) is not scope_of(call) for r in reads
    ):
        return []
    polls = [use for use in uses if use and use.func.attr == "should_stop"]
    statements, changes = [call.parent], []
    for use in filter(None, uses):
        statement = statement_of(use)
        if use in polls and isinstance(statement, ast.While) and _is_negated(use, statement.test):
            changes.append(edits.replace(statement.test, "True"))
        elif (
            use in polls
            and getattr(statement, "test", None) is use
            and not statement.orelse
            or isinstance(use.parent, ast.Expr)
            and _does_nothing(use, polls)
        ):
            statements.append(statement)
        else:
            return []
    if not all(map(_can_go, statements)):
        return []
    outermost = [s for s in statements if not any(each in ancestors(s) for each in statements)]
    return [*changes, *_deletion(outermost)]


def _is_negated(call: Node, test: Node) -> bool:
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and test.operand is call


def _does_nothing(use: Node, polls: list[Node]) -> bool:
    """request_stop(error) makes join raise, and a stop that a loop polls for ends the loop."""
    if use.func.attr not in ("request_stop", "join") or use.args or use.keywords:
        return False
    loops = [above for above in ancestors(use) if isinstance(above, ast.For | ast.While)]
    is_polled = any(p.lineno > use.lineno or any(within(p, loop) for loop in loops) for p in polls)
    return use.func.attr == "join" or not is_polled


def _can_go(statement: Node) -> bool:
    return statement.source.owns_its_lines(statement) and not is_elif(statement)


def _deletion(statements: list[Node]) -> list[Edit]:
    changes = edits.delete(statements)
    # An emptied `finally` is marked, to be removed once the edits within its `try` are made.
    for index, statement in enumerate(statements):
        if (
            block_of(statement) is getattr(statement.parent, "finalbody", None)
            and changes[index].text
        ):
            changes[index] = edits.replace_statement(statement, [_EMPTIED])
    return changes


def _without_finally(mark: Node) -> list[Edit]:
    attempt, source = statement_of(mark).parent, mark.source
    previous = [*attempt.body, *attempt.handlers, *attempt.orelse][-1]
    lines = range(previous.end_lineno + 1, mark.lineno)
    header = next(n for n in lines if source.lines[n - 1].lstrip().startswith("finally"))
    end = source.line_start(mark.lineno + 1)
    if attempt.handlers:
        return [Edit(source, source.line_start(header), end, "")]
    if attempt.body[0].lineno == attempt.lineno:
        return [edits.replace(mark, "pass")]
    indents = source.indent(attempt.body[0]), source.indent(attempt)
    body = edits.reindented(source, attempt.lineno + 1, header - 1, *indents)
    return [Edit(source, source.line_start(attempt.lineno), end, body)]
