"""`tf.contrib.learn.run_n`, with which tutorials look at a pipeline's first batches."""

from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def run_n(
    output_dict: dict[str, Any],
    feed_dict: Any = None,
    restore_checkpoint_path: str | None = None,
    n: int = 1,
) -> list[dict[str, Any]]:
    if not output_dict:
        raise ValueError(f"run_n needs a dict of tensors to run, not {output_dict!r}.")
    graph = tf.nest.flatten(output_dict, expand_composites=True)[0].graph
    with graph.as_default(), v1.Session() as session:
        if restore_checkpoint_path:
            v1.train.Saver().restore(session, restore_checkpoint_path)
        else:
            session.run(v1.global_variables_initializer())
        session.run(v1.local_variables_initializer())
        session.run(v1.tables_initializer())
        coordinator = tf.train.Coordinator()
        threads = v1.train.start_queue_runners(session, coordinator)
        try:
            return [session.run(output_dict, feed_dict) for _ in range(n)]
        finally:
            coordinator.request_stop()
            coordinator.join(threads)
