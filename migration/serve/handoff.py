"""Serves a queue that the program dequeues from in several sizes.

The program's own thread moves just enough elements into a stand-in queue before each run, so
what is left over at the end stays available, as it did.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tensorflow as tf

from migration.lift.outlets import Outlet
from migration.serve.streams import Stream


class HandOff:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        old = stream.queue
        kind = tf.queue.PaddingFIFOQueue if old.kind == "PaddingFIFOQueue" else tf.queue.FIFOQueue
        shapes = [tf.TensorShape(shape) for shape in old.op.get_attr("shapes")] or None
        element = stream.take()
        with stream.editing():
            self._queue = kind(-1, old.op.get_attr("component_types"), shapes=shapes)
            self._fill = self._queue.enqueue(element)
            self._size, self._close = self._queue.size(), self._queue.close()

    def take(self, outlet: Outlet) -> list[tf.Tensor]:
        with self.stream.editing():
            if outlet.count is None:
                return list(tf.nest.flatten(self._queue.dequeue()))
            dequeue = self._queue.dequeue_up_to if outlet.up_to else self._queue.dequeue_many
            return list(tf.nest.flatten(dequeue(outlet.count)))

    def top_up(self, count: int, run: Callable[[Any], Any]) -> None:
        try:
            for _ in range(count - run(self._size)):
                run(self._fill)
        except tf.errors.OutOfRangeError:
            with suppress(tf.errors.CancelledError):  # Closed by an earlier call.
                run(self._close)
