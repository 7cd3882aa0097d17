"""Runs a queue graph from a plan: a dict of plain values that can be sent to another process.

`verify --reference-python` loads this file on TensorFlow 1.x, so it imports nothing of this
project and must stay valid Python 3.6.
"""

import re
import threading
from typing import Any

import numpy as np
import tensorflow as tf

_END_OF_DATA = re.compile("closed and has insufficient elements|Reached limit of|End of sequence")
_PATIENCE_SECONDS = 60


def replay(plan: "dict[str, Any]", program_session: Any = None) -> Any:
    """Yield `(values, real)` for each batch of a fresh copy of the graph.

    The plan names `graph` (a serialized GraphDef), `set_up` and `outputs`; `runners`, each with
    its `steps`, its `close` op and whether to run `once`; and `short`, the outputs of a last
    dequeue that can give fewer than `batch_size` rows. It may have a `feed`. If it is `live`,
    the batches come from `program_session`, whose threads fill the queues.
    """
    v1 = getattr(getattr(tf, "compat", tf), "v1", tf)
    if plan.get("live"):
        yield from _live_batches(program_session, plan, v1.RunOptions(timeout_in_ms=10000))
        return
    feed = plan.get("feed")
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(v1.GraphDef.FromString(plan["graph"]), name="")
    session = v1.Session(graph=graph)
    failures: list = []
    threads = []
    patience = v1.RunOptions(timeout_in_ms=1000 * _PATIENCE_SECONDS)
    try:
        for name in plan["set_up"]:
            session.run(name, feed, options=patience)
        for runner in plan["runners"]:
            unfinished = list(runner["steps"])
            for step in runner["steps"]:
                work = (session, runner, step, unfinished, failures)
                threads.append(threading.Thread(target=_fill, args=work, daemon=True))
                threads[-1].start()
        while not failures:
            try:
                batch = _next_batch(session, plan, patience)
            except tf.errors.OpError as error:
                if not is_end_of_data(error):
                    failures.append(error)
                break
            yield batch
        if failures:
            raise failures[0]
    finally:
        session.close()
        for thread in threads:
            thread.join(1)


def is_end_of_data(error: Any) -> bool:
    if not isinstance(error, tf.errors.OutOfRangeError):
        return False
    return bool(_END_OF_DATA.search(error.message)) or "StopIteration" in error.message


def _live_batches(session: Any, plan: Any, patience: Any) -> Any:
    try:
        while True:
            yield session.run(plan["outputs"], options=patience), 1.0
    except (tf.errors.OutOfRangeError, tf.errors.DeadlineExceededError):
        return  # A feeding thread often ends without closing its queue.


def _fill(session: Any, runner: Any, step: str, unfinished: list, failures: list) -> None:
    try:
        run_step = session.make_callable(step)
        run_step()
        while not runner["once"] and not failures:
            run_step()
    except Exception as error:
        if not is_end_of_data(error):
            failures.append(error)
    unfinished.pop()
    if not unfinished or failures:
        try:
            session.run(runner["close"])
        except (RuntimeError, tf.errors.OpError):
            return  # The session or the queue has been closed already.


def _next_batch(session: Any, plan: Any, patience: Any) -> Any:
    names = plan["short"]
    if not names:
        return session.run(plan["outputs"], plan.get("feed"), options=patience), 1.0
    parts = session.run(names, options=patience)
    rows = np.arange(len(parts[0]))
    real = 1.0
    if plan["fill_short"] and len(rows) < plan["batch_size"]:
        # The ops after the batcher may count on its size, so the rows are repeated to fill it.
        real = len(rows) / plan["batch_size"]
        parts = [part[np.resize(rows, plan["batch_size"])] for part in parts]
    feed = {name: parts[number] for number, name in enumerate(names)}
    return session.run(plan["outputs"], feed, options=patience), real
