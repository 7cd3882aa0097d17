"""Renames variables whose names say "queue", now that they hold something else."""

import ast
import re
from collections import defaultdict

from migration.rewrite.analysis.bindings import bindings_of, flow_of, uses_of
from migration.rewrite.analysis.values import destinations, origins, reads_of
from migration.rewrite.docstrings import with_parameter_renamed
from migration.rewrite.draft import Draft
from migration.rewrite.finishing.review import (
    ITERATORS,
    SOURCES,
    STEPS,
    Changes,
    Review,
    sees_its_variables,
)
from migration.rewrite.statements import is_prose
from migration.rewrite.subjects import stem
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import SourceFile, file_of, span
from tf1_queues.source.splicing import Edit, replacing

_QUEUE = re.compile(r"(?i)queue|(^|_)q$")
_OF_FILES = re.compile(r"(?i)file|path|name")


def rename_former_queues(review: Review, file: SourceFile) -> Changes:
    stores: dict[tuple[syntax.Scope, str], list[ast.AST]] = defaultdict(list)
    for node in file.in_order:
        is_variable = isinstance(node, ast.arg | ast.Name) and not syntax.is_loaded(node)
        if is_variable and _QUEUE.search(review.role(node) or syntax.name_of(node)):
            stores[syntax.scope_of(node), syntax.name_of(node)].append(node)
    for (scope, name), made in stores.items():
        kinds = {kind for each in made for kind in _kinds(review, each)}
        if (kind := _kind_among(kinds)) and _is_private(review, scope, made):
            new = _new_name(review.project, review.role(made[0]) or name, kind, made)
            if changes := _renamed(review, scope, made, new):
                yield changes
    yield from _rename_attributes(review, file)


def _kind_among(kinds: set[str]) -> str:
    return "source" if kinds == {"dataset", "iterator"} else min(kinds) if len(kinds) == 1 else ""


def _kinds(review: Review, binding: ast.AST) -> set[str]:
    """What a variable holds now. The empty string stands for what the port did not make."""
    if isinstance(binding, ast.arg) and review.role(syntax.function_of(binding)):
        return {"example"}
    calls = [syntax.method_call(each) for each in uses_of(binding)]
    if calls and all(
        c and syntax.method_name(c) == "get_next" and review.is_new(syntax.statement_of(c))
        for c in calls
    ):
        return {"iterator"}
    found = set()
    for made in origins(review.project, binding):
        called = syntax.called_name(made) if isinstance(made, ast.Call) else ""
        if not called or not review.is_new(syntax.statement_of(made)):
            return {""}
        found.add("iterator" if called in ITERATORS else "dataset" * (called in STEPS | SOURCES))
    return found


def _is_private(review: Review, scope: syntax.Scope, made: list[ast.AST]) -> bool:
    """Whether every mention of the variable is in sight, and in its own scope."""
    name, file = syntax.name_of(made[0]), file_of(scope)
    declared: list[ast.Global | ast.Nonlocal] = [*file.nodes(ast.Global), *file.nodes(ast.Nonlocal)]
    if isinstance(scope, ast.ClassDef) or any(name in each.names for each in declared):
        return False
    if any(each not in flow_of(scope).bindings[name] for each in made) or sees_its_variables(scope):
        return False
    reads = (read for each in made for read in reads_of(review.project, each))
    return all(isinstance(read, ast.Name) and file_of(read) is file for read in reads)


def _new_name(project: Draft, old: str, kind: str, made: list[ast.AST]) -> str:
    subject = re.sub(r"(^|_)(input|data|examples?|records?)(?=_|$)", "", stem(old)).strip("_")
    if kind == "example":
        return kind
    if kind == "dataset" and (_OF_FILES.search(old) or _is_opened(project, made)):
        kind = "files"
    return f"{subject}_{kind}" if subject.isidentifier() else kind


def _is_opened(project: Draft, made: list[ast.AST]) -> bool:
    """Whether it is a dataset of file names, by the step that takes it."""
    if any(syntax.method_name(syntax.value_of(each) or each) == "window" for each in made):
        return False  # Its `flat_map` makes batches.
    ends = (end for each in made for end in destinations(project, each))
    calls = filter(None, map(syntax.method_call, ends))
    return any(
        syntax.method_name(call) in ("flat_map", "interleave") or "read_file" in ast.dump(call)
        for call in calls
    )


def _renamed(review: Review, scope: syntax.Scope, made: list[ast.AST], new: str) -> list[Edit]:
    project, old = review.project, syntax.name_of(made[0])
    name = project.temporary(new)
    named = (n for n in file_of(scope).named[old] if isinstance(n, ast.Name) and n not in made)
    uses = [each for each in named if not bindings_of(each).isdisjoint(made)]
    changes = [edits.replace(each, name) for each in [*made, *uses]]
    changes += _in_comments(scope, old, name)
    for parameter in (each for each in made if isinstance(each, ast.arg)):
        function = syntax.function_of(parameter)
        if parameter.annotation or not isinstance(function, ast.FunctionDef):
            return []
        if not review.role(function):
            # A caller that cannot be seen would have to spell the name to pass it by keyword.
            spelled = re.compile(rf"""[(,]\s*{old}\s*=[^=]|['"]{old}['"]""")
            if any(spelled.search(each.text) for each in project.near(function)):
                return []
            changes += with_parameter_renamed(function, old, name)
    return changes


def _in_comments(scope: syntax.Scope, old: str, new: str) -> list[Edit]:
    """Edits that rename a variable in its function's comments, unless it is a plain word."""
    if isinstance(scope, ast.Module) or "_" not in old:
        return []
    file, (start, end) = file_of(scope), span(scope)
    return [
        replacing(file, at + found.start(), at + found.end(), new)
        for at, comment in file.comments
        if start < at < end and is_prose(comment)
        for found in re.finditer(rf"\b{old}\b", comment)
    ]


def _rename_attributes(review: Review, file: SourceFile) -> Changes:
    """Rename `self.queue`, if no code but its own class mentions an attribute of that name."""
    project = review.project
    stored = (each for each in file.nodes(ast.Attribute) if syntax.is_stored(each))
    for old in dict.fromkeys(
        a.attr for a in stored if _QUEUE.search(a.attr) and not review.role(a)
    ):
        uses = [each for each in file.named[old] if isinstance(each, ast.Attribute)]
        others = (f for f in project.near(file.tree) if f is not file)
        quoted = re.compile(rf"""['"]{old}['"]""")
        if any(re.search(rf"\.{old}\b", f.text) or quoted.search(f.text) for f in others):
            continue
        classes = {syntax.scope_of(syntax.scope_of(each)) for each in uses}
        if (
            len(classes) > 1
            or quoted.search(review.originals[file.path].text)
            or old in flow_of(classes.pop()).bindings
        ):
            continue
        kinds = {kind for each in filter(syntax.is_stored, uses) for kind in _kinds(review, each)}
        if all(syntax.is_name(each.value, "self") for each in uses) and _kind_among(kinds):
            private = "_" * old.startswith("_")
            name = project.temporary(
                private + _new_name(project, old, _kind_among(kinds), [uses[0]])
            )
            yield [edits.replace(each, f"self.{name}") for each in uses]
