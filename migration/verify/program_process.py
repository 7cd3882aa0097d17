"""Runs one program on current TensorFlow, in a process of its own, and captures its input."""

import os
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

from migration.verify import surroundings, watch
from migration.verify.limiter import LoopLimiter
from migration.verify.results import Outcome, ProgramResult
from tf1_queues.runtime import on_import, sessions
from tf1_queues.runtime.protection import guard
from tf1_queues.runtime.shadowing import Shadowing

_CLOSING_SECONDS = 0.5


class ProgramWatcher:
    """Passes a program's reads to a Recorder, as an Attachment and a Session hook's listener."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self.limiter = LoopLimiter(job["wait"], job["timeout"], lambda: self.exit(has_ended=False))
        self._recorder: Any = None
        self._last_session: Any = None

    def attach(self) -> None:
        import tensorflow as tf

        from migration.equivalence.replay import replay
        from migration.verify.eager import EagerWatcher
        from migration.verify.keras_calls import KerasWatcher
        from migration.verify.recorder import Recorder
        from migration.verify.session_steps import SessionSteps

        self._replay = replay
        self._recorder = Recorder(self._job)
        self._steps = SessionSteps(self._recorder)
        self._eager = EagerWatcher(self._recorder, self.limiter)
        self._eager.attach()
        KerasWatcher(self._eager).attach()
        watch.note_gradients()
        sessions.register(
            "verify", run=watch.SessionHook(tf, self.limiter, self), close=self._close
        )

    def _close(self, close: sessions.Function, session: Any) -> None:
        if session is not self._last_session:
            close(session)  # It may be in the course of deletion.
            return
        # tf.data's autotuner can miss its cancellation, and then sleeps for up to a minute.
        closing = threading.Thread(target=close, args=[session], daemon=True)
        closing.start()
        closing.join(_CLOSING_SECONDS)

    def finish(self, error: BaseException | None) -> NoReturn:
        self.exit(has_ended=True, error=error)

    def exit(self, has_ended: bool, error: BaseException | None = None) -> NoReturn:
        def capture_unread() -> None:
            if outcome.ending == "stopped" or not self._recorder.result.pipelines:
                self._eager.capture_unread()
            self._steps.capture_unread()

        with self.limiter.lock:
            outcome = Outcome(**self.limiter.outcome(has_ended, error))
            if self._recorder is None:
                ProgramResult(Path(self._job["out"]), outcome=outcome).save()
            else:
                self._recorder.finish(outcome, capture_unread)
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)

    def is_busy_in_this_thread(self) -> bool:
        return bool(self._recorder.is_busy_in_this_thread())

    def before(self, session: Any, step: dict[str, Any]) -> dict[str, Any]:
        def replayer(request: dict[str, Any]) -> Any:
            return self._replay(watch.with_state(request, session), session)

        self._last_session = session
        return self._steps.before(session.graph, session.graph, replayer, step)

    def keep(self, session: Any, step: dict[str, Any], feed: Any, gradients: Any) -> bool:
        return self._steps.keep(session.graph, step, feed, gradients)

    def after(self, step: dict[str, Any], how: str) -> list[int | None]:
        return self._steps.after(step, how)


def main(job: dict[str, Any]) -> None:
    watcher = ProgramWatcher(job)
    surroundings.prepare(on_import)
    guard.install(job["guard"], watcher.limiter.refuse)
    if job["legacy"]:
        from tf1_queues.findings import FindingLog
        from tf1_queues.legacy.launch import run_program
        from tf1_queues.runtime.program import Program

        program = Program(job["script"], tuple(job["args"]), python2=job["python2"])
        run_program(program, log=FindingLog(), attachments=[watcher], waits=False)
    shadowing = Shadowing()

    def attach(_: object) -> None:
        with shadowing.ours_visible():
            watcher.attach()

    on_import.after_import("tensorflow", attach)
    sys.path[0] = os.path.dirname(os.path.realpath(job["script"]))
    sys.meta_path.insert(0, shadowing)
    shadowing.before_import("migration")
    watcher.finish(surroundings.run_script(job["script"], job["args"]))
