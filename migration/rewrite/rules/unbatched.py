"""Decoding that feeds no batcher moves into a function too, where that cannot be noticed.

A graph computes only what is fetched, and a dataset computes everything. So the code moves only
if all its results are always fetched together. Otherwise it stays in the graph, after an iterator.
"""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import is_in_place
from migration.rewrite.analysis.dependencies import calls_under, draws_of
from migration.rewrite.analysis.structure import structure_of
from migration.rewrite.analysis.uses import destinations, reads_of
from migration.rewrite.analysis.vocabulary import effect_of, runs_graph
from migration.rewrite.job import Job
from migration.rewrite.markers import element, is_element, notes_of, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.bundles import pack
from migration.rewrite.rules.gathers import resolve_a_gather
from migration.rewrite.syntax import Node, block_of, holder_in, method_call, statement_of


def map_the_decoding(job: Job) -> bool:
    project = job.project
    for call in job.calls_to("__element__"):
        statements = [] if notes_of(call).get("batched") else _decoding(project, call)
        results = _results(project, call, statements) if len(statements) > 1 else []
        if results:
            before = dict(project.sources)
            dataset, names = temporary("dataset"), [name.id for name in results]
            drawn = element(dataset, "one" if len(names) == 1 else "tuple", batched=True)
            lines = [pack(project, dataset, results), f"{', '.join(names)} = {drawn}"]
            try:
                project.apply([edits.after(statements[-1], lines)])
                while resolve_a_gather(job):
                    pass
                return True
            except Declined:
                project.restore(before)
    return False


def _decoding(project: Project, call: Node) -> list[Node]:
    """The read, and the plain assignments after it, up to the last that uses the record."""
    start = statement_of(call)
    block, run = block_of(start), [start]
    if getattr(start, "value", None) is not call or not isinstance(start, ast.Assign):
        return []
    for statement in block[block.index(start) + 1 :]:
        is_shaping = getattr(getattr(statement, "value", None), "func", None)
        if not isinstance(statement, ast.Assign) and getattr(is_shaping, "attr", "") != "set_shape":
            break
        calls = calls_under(project, [statement])
        if any(is_element(each) or effect_of(project, each) for each in calls):
            break
        run.append(statement)
    while run and call not in draws_of(project, run[-1].value):
        run.pop()
    return run


def _results(project: Project, call: Node, statements: list[Node]) -> list[Node]:
    """The variables that later code reads, if every fetch of one fetches them all."""
    stores = [
        node
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and not is_in_place(node)
    ]
    results, fetches = {}, set()
    for store in stores:
        reads = [read for read in reads_of(project, store) if not holder_in(statements, read)]
        if reads and call in draws_of(project, reads[0]):
            if structure_of(project, reads[0]).kind in ("list", "tuple", "object", "dict"):
                return []
            results[store.id] = reads[0]
            fetches.add(frozenset(_fetch(e) for read in reads for e in destinations(project, read)))
    together = fetches.pop() if len(fetches) == 1 else frozenset()
    return list(results.values()) if together and None not in together else []


def _fetch(value: Node) -> Node | None:
    """The `run(value)` or `value.eval()` that this is part of."""
    call = method_call(value) or value.parent
    is_fetch = isinstance(call, ast.Call) and runs_graph(call)
    return call if is_fetch and (method_call(value) or call.args[:1] == [value]) else None
