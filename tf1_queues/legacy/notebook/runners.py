"""Keeps the queue runners of a cell's earlier runs from outliving it, or spoiling the next."""

import re
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import tensorflow as tf

from tf1_queues.diagnosis.probe import adding_ops, unobserved_callable
from tf1_queues.errors import PipelineError
from tf1_queues.findings import Finding
from tf1_queues.graph.ops import CLOSE_OPS, QUEUE_OPS
from tf1_queues.graph.places import caller_place
from tf1_queues.graph.private import private
from tf1_queues.graph.topology import ancestors, charts_fullness, queue_op
from tf1_queues.legacy.notebook.cell_run import CellRun
from tf1_queues.legacy.notebook.in_use import ids_in_reach
from tf1_queues.runtime import sessions
from tf1_queues.runtime.sessions import Function

Queues = Callable[[], set[tf.Operation]]


@dataclass
class _Start:
    """One runner's threads in one session."""

    cell: CellRun
    threads: WeakSet[threading.Thread]
    coords: WeakSet[Any]


@dataclass
class _Session:
    started: dict[Any, _Start] = field(default_factory=dict)
    #: The runners that are held back, each with its coordinator and whether it is a daemon.
    held: dict[Any, tuple[Any, bool]] = field(default_factory=dict)
    closed_queues: set[tf.Operation] = field(default_factory=set)
    is_abandoned: bool = False
    calls: dict[int, Queues] = field(default_factory=dict)  # By thread, other than a runner's.
    queues_by_fetches: dict[tuple[Any, ...], Queues] = field(default_factory=dict)


class Runners:
    """The methods named for a point of `sessions` are its hooks."""

    def __init__(self, shell: Any, cell: Callable[[], CellRun], undo: ExitStack) -> None:
        self._shell, self._cell = shell, cell
        self._built_in: WeakKeyDictionary[Any, CellRun] = WeakKeyDictionary()
        self._sessions: WeakKeyDictionary[Any, _Session] = WeakKeyDictionary()
        self._stopped_with: WeakKeyDictionary[Any, WeakSet[Any]] = WeakKeyDictionary()
        self._this_thread = threading.local()
        self._lock = threading.RLock()
        hooks = {point: getattr(self, point) for point in sessions.POINTS if hasattr(self, point)}
        undo.callback(sessions.register("notebook", **hooks))

    def close_abandoned_sessions(self) -> None:
        """Close each session that a later cell has replaced, and that only its runners hold."""
        with self._lock:
            states = dict(self._sessions)
            starts = {session: [*state.started.values()] for session, state in states.items()}
        newest = max((each.cell.number for own in starts.values() for each in own), default=0)
        old = {
            session: {coord for each in own for coord in each.coords}
            for session, own in starts.items()
            if any(thread.is_alive() for each in own for thread in each.threads)
            and all(each.cell.number < newest for each in own)
        }
        if not old:
            return
        in_reach = ids_in_reach(self._shell, until=old)
        abandoned = [session for session in old if id(session) not in in_reach]
        for session in abandoned:
            states[session].is_abandoned = True
            session.close()
        kept = (own for session, own in starts.items() if session not in abandoned)
        in_use = {coord for own in kept for each in own for coord in each.coords}
        coords = {coord for session in abandoned for coord in old[session]} - in_use
        for coord in (each for each in coords if id(each) not in in_reach):
            coord.request_stop()
            for thread in list(coord._registered_threads):
                if thread.is_alive():
                    thread.join(1)

    def close_awaited_queues(self, session: Any) -> None:
        """End the session's blocked calls, and keep its variables."""
        if session.sess_str:  # Other clients of the server may share the queues.
            session.close()
            return
        state = self._state(session)
        queues = {queue for needed in list(state.calls.values()) for queue in needed()}
        state.closed_queues |= queues
        for queue in queues:
            close = tf.raw_ops.QueueCloseV2 if queue.type.endswith("V2") else tf.raw_ops.QueueClose
            with adding_ops(queue):
                op = close(handle=queue.outputs[0], cancel_pending_enqueues=True)
            unobserved_callable(session, [], targets=[op])()

    def build_runner(self, build: Function, runner: Any, *args: Any, **kwargs: Any) -> None:
        build(runner, *args, **kwargs)
        with self._lock:
            self._built_in[runner] = self._cell()

    def create_threads(
        self,
        create: Function,
        runner: Any,
        sess: Any,
        coord: Any = None,
        daemon: bool = False,
        start: bool = False,
    ) -> Any:
        if not isinstance(sess, private("tensorflow.python.client.session", "BaseSession")):
            return create(runner, sess, coord, daemon, start)
        state, cell = self._state(sess), self._cell()
        with self._lock:
            earlier = state.started.get(runner)
            is_needed = state.held.pop(runner, None) and getattr(self._this_thread, "needs", False)
            if start and not earlier and not is_needed and self._is_replaced(runner):
                state.held[runner] = coord, daemon
                return []
            threads = create(runner, sess, coord, daemon, start)
            if threads:
                coords = WeakSet([] if coord is None else [coord])
                state.started[runner] = _Start(cell, WeakSet(threads), coords)
            elif earlier and coord is not None and cell.repeats(earlier.cell):
                # TensorFlow keeps the running threads, whose coordinator the cell has just lost.
                self._stopped_with.setdefault(coord, WeakSet()).update(earlier.coords)
                for thread in earlier.threads:
                    coord.register_thread(thread)
        if not is_needed:
            self.close_abandoned_sessions()
        return threads

    def run_runner(self, run: Function, *args: Any, **kwargs: Any) -> None:
        self._this_thread.is_runner = True
        run(*args, **kwargs)

    def request_stop(self, request: Function, coord: Any, ex: Any = None) -> None:
        request(coord, ex)
        for older in list(self._stopped_with.pop(coord, ())):
            older.request_stop()

    def flat_run(self, run: Function, session: Any, *arguments: Any) -> Any:
        _, targets, fetches, feeds, _, _ = arguments
        wanted, fed = [*fetches, *targets], [each.deref().name for each in feeds or ()]
        known, key = self._state(session).queues_by_fetches, (*map(id, wanted), *fed)
        if key not in known:  # The value holds the fetches, so their ids stay theirs.
            known[key] = cache(lambda: _queues_of(wanted, fed))
        return self._call(session, known[key], run, session, *arguments)

    def make_callable(
        self, make: Function, session: Any, fetches: Any, *args: Any, **kwargs: Any
    ) -> Function:
        run: Function = make(session, fetches, *args, **kwargs)
        if kwargs.get("feed_list", args[0] if args else None) is not None:
            return run  # It goes through Session.run.
        flatten = private("tensorflow.python.client.session", "_FetchHandler")
        flat = flatten(session.graph, fetches, {})
        queues = cache(lambda: _queues_of([*flat.fetches(), *flat.targets()], []))
        return lambda *args, **kwargs: self._call(session, queues, run, *args, **kwargs)

    def make_callable_from_options(self, make: Function, session: Any, options: Any) -> Function:
        run = make(session, options)
        sources = [connection.from_tensor for connection in options.tensor_connection]
        wanted = list(
            map(session.graph.as_graph_element, [*options.fetch, *options.target, *sources])
        )
        queues = cache(lambda: _queues_of(wanted, list(options.feed)))
        return lambda *args, **kwargs: self._call(session, queues, run, *args, **kwargs)

    def _call(
        self, session: Any, queues: Queues, run: Function, /, *args: Any, **kwargs: Any
    ) -> Any:
        state = self._state(session)
        if state.held:
            self._start_held(session, state, queues())
        if getattr(self._this_thread, "is_runner", False):
            try:
                return run(*args, **kwargs)
            except Exception:
                if state.is_abandoned or (state.closed_queues and state.closed_queues & queues()):
                    raise SystemExit from None  # The thread ends, and tells no coordinator.
                raise
        if state.closed_queues and (closed := state.closed_queues & queues()):
            raise PipelineError(_closed_queue(min(queue.name for queue in closed)))
        state.calls[threading.get_ident()] = queues
        try:
            return run(*args, **kwargs)
        finally:
            state.calls.pop(threading.get_ident(), None)

    def _start_held(self, session: Any, state: _Session, queues: set[tf.Operation]) -> None:
        with self._lock:
            self._this_thread.needs = True
            try:
                for runner, (coord, daemon) in list(state.held.items()):
                    if queue_op(runner.cancel_op) in {*queues, None}:
                        runner.create_threads(session, coord, daemon, start=True)
            finally:
                self._this_thread.needs = False

    def _is_replaced(self, runner: Any) -> bool:
        """Whether its cell seems to have run again. A wrong guess only makes it start later."""
        own = self._built_in.get(runner)
        built = [
            (_unnumbered(each.name), cell)
            for each, cell in self._built_in.items()
            if each.cancel_op.graph is runner.cancel_op.graph
        ]
        names = {name for name, cell in built if cell is own}
        return own is not None and any(
            cell.repeats(own) or (cell.may_repeat(own) and name in names) for name, cell in built
        )

    def _state(self, session: Any) -> _Session:
        state = self._sessions.get(session)
        if state is None:
            with self._lock:
                state = self._sessions.setdefault(session, _Session())
        return state


def _queues_of(wanted: Sequence[Any], fed: Sequence[str]) -> set[tf.Operation]:
    """The queues that a call uses, other than to close them or to chart how full they are."""

    def needs_no_elements(op: tf.Operation) -> bool:
        return op.type in CLOSE_OPS or charts_fullness(op)

    ops = ancestors(wanted, fed=set(fed), stop_at=needs_no_elements)
    return {op for op in ops if op.type in QUEUE_OPS}


def _unnumbered(name: str) -> str:
    return re.sub(r"_\d+(?=/|$)", "", name)


def _closed_queue(name: str) -> Finding:
    message = f"the queue {name} was closed in this session, to end a step that was blocked on it."
    fix = (
        "Make a new session and start its queue runners. This one still holds its variables, "
        "which a Saver can carry over."
    )
    return Finding("error", "closed-by-interrupt", message, fix, *caller_place())
