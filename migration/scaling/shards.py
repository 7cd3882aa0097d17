"""One worker's share of a pipeline. The division always comes before any shuffle."""

from dataclasses import replace

import tensorflow as tf

from migration.datasets.batchers import Dealt
from migration.datasets.order import is_lock_stepped, is_repeatable
from migration.vectorize.sources import with_sources
from tf1_queues import stages
from tf1_queues.arguments import require_whole_number
from tf1_queues.stages import Stage


def shard(stage: Stage, num_shards: int, shard_index: int) -> Stage:
    """Stages that deliver one share. The shares together hold each record once an epoch."""
    require_whole_number("num_shards", num_shards, at_least=1)
    require_whole_number("shard_index", shard_index, at_least=0)
    if shard_index >= num_shards:
        raise ValueError(
            f"shard_index counts from 0, so with num_shards={num_shards} it must be at most "
            f"{num_shards - 1}, not {shard_index}."
        )
    return stage if num_shards == 1 else _share(stage, num_shards, shard_index)


def _share(stage: Stage, count: int, index: int) -> Stage:
    def dealt(whole: Stage) -> Stage:
        return Dealt(whole, None, capacity=1, num_shards=count, shard_index=index)

    match stage:
        case stages.Shared():
            raise ValueError(
                "This pipeline cannot be sharded: several consumers take from one queue, so which "
                "gets a record depends on timing. Give each its own files."
            )
        case stages.Producer() if _has_fewer_rows(stage, count):
            raise ValueError(
                f"This pipeline cannot be sharded {count} ways: one of its producers has fewer "
                "rows than that, or its data comes from Python code and not from a producer."
            )
        case stages.Producer():
            rows = tf.nest.map_structure(lambda values: values[index::count], stage.values)
            return replace(stage, values=rows)
        case stages.Read() if _has_too_few_files(stage, count):
            return dealt(_in_agreed_order(stage))
        case stages.Zip() if is_lock_stepped(stage):
            if not is_repeatable(stage):
                raise ValueError(
                    "This pipeline cannot be sharded: it reads streams in lock step beside one "
                    "that is shuffled without a seed. Give every producer a seed."
                )
            return dealt(stage)
    shares = (_share(source, count, index) for source in stages.sources_of(stage))
    return with_sources(stage, tuple(shares))


def _has_fewer_rows(producer: stages.Producer, count: int) -> bool:
    rows = tf.nest.flatten(producer.values)[0].shape[0]
    return rows is not None and bool(rows < count)


def _has_too_few_files(read: stages.Read, count: int) -> bool:
    upstream = list(stages.walk(read))
    return not any(isinstance(stage, stages.Shared) for stage in upstream) and any(
        isinstance(stage, stages.Producer) and _has_fewer_rows(stage, count) for stage in upstream
    )


def _in_agreed_order(stage: Stage) -> Stage:
    """Workers that deal out the records of the same files must open them in the same order."""
    if isinstance(stage, stages.Producer | stages.Batcher) and stage.seed is None:
        stage = replace(stage, seed=1)
    return with_sources(stage, tuple(map(_in_agreed_order, stages.sources_of(stage))))
