"""Each record still drawn by graph code comes from an iterator."""

import ast
import re

from migration.rewrite import edits
from migration.rewrite.analysis.dependencies import is_zipped
from migration.rewrite.analysis.structure import is_only_unpacked
from migration.rewrite.analysis.vocabulary import api_of
from migration.rewrite.edits import code_of
from migration.rewrite.job import Job
from migration.rewrite.markers import SHAPES, notes_of, temporary
from migration.rewrite.project import Declined
from migration.rewrite.rules.room import make_room
from migration.rewrite.syntax import Node, position, scope_of

_TABLE_INITIALIZERS = ("tables_initializer", "initialize_all_tables")
_MANAGED_SESSION = re.compile(r"Monitored\w*Session|Supervisor|learning\.train")


def rewrite_an_element(job: Job) -> bool:
    for call in job.calls_to("__element__")[:1]:
        if make_room(job.project, call):
            return True
        notes = notes_of(call)
        if not notes.get("batched") and is_zipped(job.project, call):
            raise Declined(call, "records of several queues are used here without a batcher")
        iterator, shape = temporary("iterator"), notes["shape"]
        lines = _iterator(job, call, iterator)
        name = f"name={notes['name']}" if notes.get("name") else ""
        value = f"{iterator}.get_next({name})"
        if shape == "iterator":
            value = iterator if len(lines) > 1 else lines.pop().partition(" = ")[2]
        elif shape == "first or list":
            batch = temporary("batch")
            lines.append(f"{batch} = {value}")
            value = SHAPES[shape].format(batch)
            value = value if isinstance(call.parent, ast.Assign | ast.Return) else f"({value})"
        elif shape != "list" or not is_only_unpacked(job.project, call):
            value = SHAPES[shape].format(value)
        job.project.apply([edits.before(call, lines), edits.replace(call, value)])
        return True
    return False


def _iterator(job: Job, call: Node, name: str) -> list[str]:
    """A one-shot iterator needs no initialising, so it works under any kind of session."""
    dataset = code_of(call.args[0])
    if not job.uses_table:
        return [f"{name} = __v1__.data.make_one_shot_iterator({dataset})"]
    _check_tables_are_initialised(job, call)
    return [
        "# The dataset uses a table, so its iterator is initialised along with the tables.",
        f"{name} = __v1__.data.make_initializable_iterator({dataset})",
        f"__v1__.add_to_collection(__v1__.GraphKeys.TABLE_INITIALIZERS, {name}.initializer)",
    ]


def _check_tables_are_initialised(job: Job, element: Node) -> None:
    project = job.project
    sources = [s for word in _TABLE_INITIALIZERS for s in project.mentioning(word, element)]
    calls = [c for s in sources for c in s.calls if api_of(project, c) in _TABLE_INITIALIZERS]
    early = [
        c for c in calls if scope_of(c) is scope_of(element) and position(c) < position(element)
    ]
    related = (project.sources[path] for path in project.related(element.source.path))
    if early or not calls and not any(_MANAGED_SESSION.search(each.text) for each in related):
        reason = "the per-record code uses a table, and no later tables_initializer() is run"
        raise Declined((early or [element])[0], reason)
