"""Gives generated variables, and TensorFlow itself, names that fit the file."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import itertools
import keyword
import re

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, flow_of
from migration.rewrite.analysis.values import imported_name, library_names
from migration.rewrite.markers import TEMPORARY
from migration.rewrite.project import Project
from migration.rewrite.source import Source
from migration.rewrite.syntax import FUNCTIONS, Node, ancestors, exclusive, scope_of

_V1 = "tensorflow.compat.v1"


def name_temporaries(project: Project) -> None:
    sources = [s for s in project.sources.values() if "__" in s.text and _is_unfinished(s)]
    homes: dict[str, list[Node]] = {}
    for node in (node for source in sources for node in source.nodes):
        name = _identifier(node)
        if TEMPORARY.fullmatch(name):
            homes.setdefault(name, []).append(node)
    chosen: dict[str, str] = {}
    for token, nodes in homes.items():
        near = {name for node in nodes for name in _neighbours(project, node)}
        taken = {chosen.get(n, n) for n in near if not _never_meet(nodes, homes.get(n, []))}
        base = TEMPORARY.sub(r"\1", token)
        options = itertools.chain([base], (f"{base}_{n}" for n in itertools.count(2)))
        chosen[token] = next(o for o in options if o not in taken and not keyword.iskeyword(o))
    texts = {source.path: _with_tensorflow(project, source) for source in sources}
    project.update(
        {
            path: TEMPORARY.sub(lambda found: chosen.get(found.group(), found.group()), text)
            for path, text in texts.items()
        }
    )


def _never_meet(ones: list[Node], others: list[Node]) -> bool:
    pairs = list(itertools.product(ones, others))
    return bool(pairs) and all(scope_of(a) is scope_of(b) and exclusive(a, b) for a, b in pairs)


def _is_unfinished(source: Source) -> bool:
    return any(mark in source.text for mark in ("__tf__", "__v1__")) or bool(
        TEMPORARY.search(source.text)
    )


def _identifier(node: Node) -> str:
    if isinstance(node, ast.keyword):
        return ""
    fields = (getattr(node, field, None) for field in ("id", "attr", "arg", "name"))
    return next((value for value in fields if isinstance(value, str)), "")


def _neighbours(project: Project, node: Node) -> set[str]:
    """The names that `node` must not be given."""
    if isinstance(node, ast.Attribute):
        related = (project.sources[path] for path in project.related(node.source.path))
        return {name for source in related for name in re.findall(r"\.(\w+)", source.text)}
    functions = [above for above in ancestors(node) if isinstance(above, FUNCTIONS)]
    if functions:
        inner = (n for n in ast.walk(functions[-1]) if not isinstance(n, ast.Attribute))
        return {_identifier(each) for each in inner}
    source = node.source
    names = [n for n in source.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    free = {name.id for name in names if not bindings_of(name)}
    generated = [s for s in source.nodes if isinstance(s, FUNCTIONS) and TEMPORARY.match(s.name)]
    inside = {
        _identifier(n)
        for each in generated
        for n in ast.walk(each)
        if not isinstance(n, ast.Attribute)
    }
    return set(flow_of(source.tree).bindings) | free | inside


def _with_tensorflow(project: Project, source: Source) -> str:
    if "__tf__" not in source.text and "__v1__" not in source.text:
        return source.text
    uses = [n for n in source.nodes if getattr(n, "id", "") in ("__tf__", "__v1__")]
    aliases = [n for n in source.nodes if isinstance(n, ast.alias)]
    known = {a.asname or a.name: imported_name(a) for a in aliases if _is_visible(a, uses)}
    for node in source.nodes:  # It may also arrive by `from module import *` or by assignment.
        if (
            getattr(node, "id", "") == "tf"
            and "tf" not in known
            and scope_of(node) in map(scope_of, uses)
        ):
            known["tf"] = next(iter(library_names(project, node)), "")
    text = source.text
    name = next((n for module in (_V1, "tensorflow") for n in known if known[n] == module), None)
    if name is None:
        name = "tf" if "tf" not in source.words else "tf_v1"
        known[name] = _V1
        first = next(s for s in source.tree.body if not _is_preamble(s))
        text = edits.applied(source, [edits.before(first, [f"import {_V1} as {name}"])])
    # A program that spells out compat.v1 may be relying on the bare name meaning TensorFlow 2.
    related = (project.sources[path].text for path in project.related(source.path))
    is_v1 = known[name] == _V1 or not any("compat.v1" in each for each in related)
    return text.replace("__tf__", name).replace("__v1__", name if is_v1 else f"{name}.compat.v1")


def _is_visible(alias: Node, uses: list[Node]) -> bool:
    scope = scope_of(alias)
    return all(scope in ancestors(use) for use in uses)


def _is_preamble(statement: Node) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or getattr(statement, "module", "") == "__future__"
