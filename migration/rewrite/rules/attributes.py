"""Tensors that one method stores on `self` for another to batch travel as one stored dataset."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of
from migration.rewrite.analysis.dependencies import assigned, draws_of
from migration.rewrite.analysis.members import stores_of
from migration.rewrite.analysis.sharing import second_read
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.edits import text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.bundles import pack, unpack
from migration.rewrite.rules.room import make_room
from migration.rewrite.syntax import (
    Node,
    ancestors,
    block_of,
    holder_in,
    is_constant,
    position,
    scope_of,
    statement_of,
)


def store_a_dataset(job: Job, needed: list[Node]) -> None:
    project, scope = job.project, scope_of(needed[0])
    owner = text_of(needed[0].value)
    maker = scope_of(_record_stores(project, needed[0])[0])
    loads = [
        node
        for node in scope.source.nodes
        if isinstance(node, ast.Attribute)
        and scope_of(node) is scope
        and text_of(node.value) == owner
        and any(scope_of(store) is maker for store in _record_stores(project, node))
    ]
    stores = list(dict.fromkeys(s for load in loads for s in _record_stores(project, load)))
    for node in [*stores, *loads]:
        rebound = isinstance(node.ctx, ast.Store) or bindings_of(node)
        if maker is scope or (scope_of(node) is not maker if node in stores else rebound):
            raise Declined(node, f"{text_of(node)} is set in more than one method")
    for read in (read for store in stores for read in reads_of(project, store)):
        if read not in loads and scope_of(read) is not maker:
            raise Declined(read, f"{text_of(read)} is also used here, on records of its own")
    again = second_read(project, stores[0], loads[:1])
    if again is not None:
        raise Declined(again, "this may run twice, making two batchers that share the records")
    last = next(s for s in reversed(_common_block(stores)) if not isinstance(s, ast.Return))
    first = holder_in(_common_block(loads), min(loads, key=position))
    if make_room(project, loads[0]) or make_room(project, stores[0]):
        return
    values = list({store.attr: store for store in stores}.values())
    names = {value.attr: temporary(value.attr.strip("_").lower()) for value in values}
    attribute, made, taken = temporary("dataset"), temporary("dataset"), temporary("dataset")
    storing = [pack(project, made, values), f"{text_of(values[0].value)}.{attribute} = {made}"]
    loading = [
        f"{taken} = {owner}.{attribute}",
        unpack(project, taken, [*names.values()], loads[0]),
    ]
    renames = [edits.replace(load, names[load.attr]) for load in loads]
    project.apply([edits.after(last, storing), edits.before(first, loading), *renames])


def _record_stores(project: Project, attribute: Node) -> list[Node]:
    """The stores that `attribute` may read, if any of them holds a record's tensor."""
    stores = [each for each in stores_of(project, attribute) if isinstance(each, ast.Attribute)]
    values = {store: assigned(project, store) for store in stores}
    if not any(draws_of(project, value) for each in values.values() for value in each):
        return []
    return [s for s in stores if not all(is_constant(value, None) for value in values[s])]


def _common_block(nodes: list[Node]) -> list[Node]:
    start = statement_of(nodes[0])
    blocks = (block_of(each) for each in (start, *ancestors(start)) if isinstance(each, ast.stmt))
    return next(block for block in blocks if all(holder_in(block, node) for node in nodes))
