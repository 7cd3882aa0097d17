"""Runs a queue graph from a request: a dict of plain values that another process can send.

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
_LULL_SECONDS = 10


def replay(request: "dict[str, Any]", program_session: Any = None) -> Any:
    """Yield `(values, real)` for each batch of a fresh copy of the graph.

    The request names `graph` (a serialized GraphDef), `set_up` and `outputs`; `runners`, each with
    its `steps`, its `close` op and whether to run `once`; and `short`, the outputs of a last
    dequeue that can give fewer than `batch_size` rows. It may have a `feed`. If it is `live`,
    the batches come from `program_session`, whose threads fill the queues.
    """
    v1 = getattr(getattr(tf, "compat", tf), "v1", tf)
    if request.get("live"):
        yield from _live_batches(program_session, request, v1.RunOptions)
        return
    feed = request.get("feed")
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(v1.GraphDef.FromString(request["graph"]), name="")
    session = v1.Session(graph=graph)
    failures: Any = []
    threads = []
    patience = v1.RunOptions(timeout_in_ms=1000 * _PATIENCE_SECONDS)
    try:
        for name in request["set_up"]:
            session.run(name, feed, options=patience)
        for runner in request.get("runners", []):
            unfinished = list(runner["steps"])
            for step in runner["steps"]:
                work = (session, runner, step, unfinished, failures)
                threads.append(threading.Thread(target=_fill, args=work, daemon=True))
                threads[-1].start()
        while not failures:
            try:
                batch = _next_batch(session, request, patience)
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


def _live_batches(session: Any, request: Any, options: Any) -> Any:
    seconds = _PATIENCE_SECONDS  # The thread may first have to import or open something.
    try:
        while True:
            patience = options(timeout_in_ms=1000 * seconds)
            yield session.run(request["outputs"], options=patience), 1.0
            seconds = _LULL_SECONDS
    except (tf.errors.OutOfRangeError, tf.errors.DeadlineExceededError):
        return  # A feeding thread often ends without closing its queue.


def _fill(session: Any, runner: Any, step: str, unfinished: "list[str]", failures: Any) -> None:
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


def _next_batch(session: Any, request: Any, patience: Any) -> Any:
    names = request.get("short")
    if not names:
        return session.run(request["outputs"], request.get("feed"), options=patience), 1.0
    parts = session.run(names, options=patience)
    rows = np.arange(len(parts[0]))
    real = 1.0
    if request["fill_short"] and len(rows) < request["batch_size"]:
        # The ops after the batcher may count on its size, so the rows are repeated to fill it.
        real = len(rows) / request["batch_size"]
        parts = [part[np.resize(rows, request["batch_size"])] for part in parts]
    feed = {name: parts[number] for number, name in enumerate(names)}
    return session.run(request["outputs"], feed, options=patience), real
