"""Which streams come in an order that something else may rely on."""

from tf1_queues.stages import Batcher, Producer, Stage, Zip, walk


def is_repeatable(stage: Stage) -> bool:
    """Whether every process that runs `stage` gets its elements in one order."""
    return not any(
        isinstance(step, Producer | Batcher) and step.shuffle and step.seed is None
        for step in walk(stage)
    )


def is_lock_stepped(stage: Zip) -> bool:
    """Whether the elements that `stage` pairs may belong together."""
    return sum(map(is_repeatable, stage.sources)) > 1
