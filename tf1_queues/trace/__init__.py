"""Records a run of real queues and draws it."""

from tf1_queues.trace.result import Trace

__all__ = ["Trace"]
