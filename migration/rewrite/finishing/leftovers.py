"""Removes the variables, imports and checks that the port left without a purpose."""

import ast
import sys

from migration.rewrite.analysis.bindings import bindings_of, uses_of
from migration.rewrite.analysis.dependencies import calls_under
from migration.rewrite.analysis.values import callees, reads_of
from migration.rewrite.analysis.vocabulary import tensorflow_names
from migration.rewrite.finishing.motion import footprint
from migration.rewrite.finishing.review import Changes, Review, sees_its_variables
from migration.rewrite.statements import removal
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import SourceFile, cached_per_node, file_of
from tf1_queues.source.imports import imported_name

# Ways to read a module's variables without naming them.
_LOOKUPS = {"dir", "vars", "getattr", "getmembers", "__dict__"}


def remove_unused_variables(review: Review, file: SourceFile) -> Changes:
    """Delete assignments, such as of a number of threads, that only the queues read."""
    dead = {each for each in file.nodes(ast.Assign) if _is_dead(review, each)}
    outermost: list[ast.stmt] = list(dead)
    for choice in reversed(file.nodes(ast.If)):
        inner = [*choice.body, *choice.orelse]
        is_quiet = all(each in outermost for each in inner) and _only_computes(review, choice.test)
        if is_quiet and not syntax.is_elif(choice):
            outermost = [each for each in outermost if each not in inner] + [choice]
    for statement in outermost:
        # One that would leave `pass` behind is better kept.
        if not set(syntax.block_of(statement)) <= set(outermost):
            yield removal([statement])


def _is_dead(review: Review, statement: ast.Assign) -> bool:
    target, scope = statement.targets[0], syntax.scope_of(statement)
    if len(statement.targets) > 1 or not isinstance(target, ast.Name):
        return False
    if isinstance(scope, ast.ClassDef) or not syntax.owns_its_lines(statement):
        return False
    if uses_of(target) or sees_its_variables(scope) or _is_shared(review, target):
        return False
    was_read = _key(statement) in _read_assignments(review.original(statement).tree)
    return bool(was_read or review.role(target)) and _only_computes(review, statement.value)


def _is_shared(review: Review, variable: ast.AST) -> bool:
    """Whether other scopes, or files that may not be in sight, could read it."""
    name, scope = syntax.name_of(variable), syntax.scope_of(variable)
    if not isinstance(scope, ast.Module):
        declared = (n.names for n in ast.walk(scope) if isinstance(n, ast.Global | ast.Nonlocal))
        return any(name in names for names in declared)
    file = file_of(variable)
    is_exported = f"'{name}'" in file.text or f'"{name}"' in file.text
    others = (each for each in review.project.near(variable) if each is not file)
    is_listed = isinstance(variable, ast.Name) and any(_LOOKUPS & each.words for each in others)
    return is_exported or is_listed or bool(reads_of(review.project, variable))


def _only_computes(review: Review, value: ast.expr) -> bool:
    project = review.project
    calls = calls_under(project, [value])
    builds = any(callees(project, c) or tensorflow_names(project, c.func) for c in calls)
    return not builds and footprint(project, value).is_quiet


def _key(statement: ast.stmt) -> tuple[str, str]:
    outermost = syntax.top_statement(statement)
    return syntax.name_of(outermost), ast.dump(statement)


@cached_per_node
def _read_assignments(tree: ast.Module) -> frozenset[tuple[str, str]]:
    simple = (each for each in file_of(tree).nodes(ast.Assign) if syntax.name_of(each.targets[0]))
    found = {(_key(each), bool(uses_of(each.targets[0]))) for each in simple}
    return frozenset(key for key, _ in found if (key, False) not in found)


def remove_unused_imports(review: Review, file: SourceFile) -> Changes:
    """Delete imports, such as of `threading`, whose last use the port took away."""
    before = review.originals[file.path]
    for statement in file.tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom) and len(statement.names) == 1:
            alias = statement.names[0]
            name, module = syntax.name_of(alias), imported_name(alias)
            was_used, is_used = (any(map(_is_global, each.named[name])) for each in (before, file))
            is_plain = module.partition(".")[0] in sys.stdlib_module_names
            is_plain |= module.startswith(("tensorflow.python.", "tensorflow.contrib."))
            can_go = is_plain and syntax.owns_its_lines(statement) and was_used and not is_used
            if can_go and not _is_shared(review, alias) and not sees_its_variables(file.tree):
                yield edits.delete([statement])


def _is_global(node: ast.AST) -> bool:
    """Whether it reads a variable of the module, and not a function's own of the same name."""
    if not isinstance(node, ast.Name) or syntax.is_stored(node):
        return False
    homes = [syntax.scope_of(each) for each in bindings_of(node) if not isinstance(each, ast.arg)]
    return not bindings_of(node) or any(isinstance(each, ast.Module) for each in homes)
