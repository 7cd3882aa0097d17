"""Prepares the settings of queue calls, which a port may drop, repeat or evaluate later."""

import ast

from migration.rewrite.analysis.constants import builds_tensors
from migration.rewrite.analysis.dependencies import inputs_of
from migration.rewrite.draft import Draft
from migration.rewrite.finishing.motion import footprint
from migration.rewrite.job import Job
from migration.rewrite.statements import make_room, named
from tf1_queues.source.file import position
from tf1_queues.source.snippets import code_of

# Every other argument is a setting.
_DATA = {
    *("tensors", "tensors_list", "keep_input", "input_length", "which_bucket", "vals", "shapes"),
    *("queue", "enqueue_ops", "close_op", "cancel_op", "dataset", "reader", "parse_fn"),
    *("string_tensor", "tensor_list", "input_tensor"),
}


def name_a_changing_setting(job: Job) -> bool:
    """Give a setting such as `options.pop("capacity")` a statement, so that it runs just once."""
    project = job.project
    for call in job.calls():
        settings = ((name, v) for name, v in job.arguments(call).items() if name not in _DATA)
        for name, value in sorted(settings, key=lambda each: position(each[1])):
            has_calls = any(isinstance(node, ast.Call) for node in ast.walk(value))
            if has_calls and not footprint(project, value).is_quiet:
                if not make_room(project, call):
                    project.apply(named(project, value, "count" if name == "n" else name))
                return True
    return False


def may_be_a_tensor(project: Draft, number: ast.expr) -> bool:
    calls = (each for each in inputs_of(project, number) if isinstance(each, ast.Call))
    return any(builds_tensors(project, call) for call in calls)


def count_of(project: Draft, number: ast.expr) -> str:
    """The code for a number of records. As a tensor it was int32, and tf.data takes int64."""
    code = code_of(number)
    return f"__tf__.cast({code}, __tf__.int64)" if may_be_a_tensor(project, number) else code
