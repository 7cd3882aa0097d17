"""Lifts everything that an old input function returns."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import tensorflow as tf

from migration.lift.fragment import Fragment, flat
from migration.lift.lifter import Lifter
from migration.lift.outlets import Outlet
from migration.lift.private_graph import build_privately
from migration.lift.refusal import refusal
from migration.lift.saved_variables import SavedVariables
from migration.lift.snapshot import Snapshot
from migration.lift.steps import Step, read_step
from tf1_queues.graph.ops import TAP_OPS
from tf1_queues.graph.topology import Queue, Topology, ancestors
from tf1_queues.pipeline.files import PathLike, require_records
from tf1_queues.stages import Batcher, Stage, Transform

# TensorFlow holds a py_func only as long as its graph, but a dataset may outlive that.
_py_funcs: list[Any] = []


def lift_function(
    build: Callable[[], Any], checkpoint: PathLike | None = None
) -> tuple[Stage, tf.Graph]:
    saved = None if checkpoint is None else SavedVariables(checkpoint)
    graph, outputs = build_privately(build)
    topology = Topology(graph)
    if not flat(outputs):
        raise ValueError("The input function returned no tensors.")
    step = read_step(flat(outputs)[0].op, outputs, topology)
    if not step.taps:
        raise refusal(
            step.op,
            "nothing that the function returns comes from a queue",
            "Return the output of the reader or the batcher.",
        )
    for tap, outlet in zip(step.taps, step.outlets, strict=True):
        if any(set(runner.taps) & set(outlet.queue.taps) for runner in topology.runners):
            raise _competition(tap)
    if saved is None:
        _check_nothing_is_trained(step)
    with closing(Snapshot(graph, saved)) as snapshot:
        last = Lifter(topology, snapshot, _refuse_to_share).transform([step])
    # A map that changes nothing would still cost each batch a call.
    stage = last.source if _only_passes_batches_on(last) else last
    require_records(stage, tf.get_static_value)
    _py_funcs.extend(getattr(graph, "_py_funcs_used_in_graph", ()))
    return stage, graph


def _only_passes_batches_on(stage: Transform) -> bool:
    is_idle = isinstance(stage.function, Fragment) and stage.function.changes_nothing
    return is_idle and isinstance(stage.source, Batcher)


def _check_nothing_is_trained(step: Step) -> None:
    """Refuse a trainable variable after the last queue, which gradients would have reached."""
    outputs = [tensor for tensor in flat(step.outputs) if tensor.dtype.is_floating]
    ops = set(ancestors(outputs, stop_at=lambda op: op.type in TAP_OPS))
    for variable in step.op.graph.get_collection(tf.compat.v1.GraphKeys.TRAINABLE_VARIABLES):
        if variable.op in ops and variable.dtype.is_floating:
            raise refusal(
                variable.op,
                f"it applies the trainable variable {variable.op.name!r} after its last queue, "
                "and a dataset would hold that at its initial value",
                "Move it into the model. To hold it fixed, give it trainable=False or pass "
                "checkpoint=.",
            )


def _refuse_to_share(queue: Queue, outlet: Outlet, lift: Callable[[], Stage]) -> Stage:
    raise _competition(queue.op)


def _competition(op: tf.Operation) -> Exception:
    return refusal(
        op,
        "several consumers compete for the records of one queue, so each gets an arbitrary part",
        "Give each batcher a producer and reader of its own, and return only what comes out of "
        "the batcher.",
    )
