"""Ends a program as Python would, except that stuck threads cannot keep a failed one alive."""

import atexit
import ctypes
import faulthandler
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from tf1_queues.legacy.tracebacks import hide_plumbing

INTERRUPTED = 128 + signal.SIGINT

_GRACE_SECONDS = 3
_SHUTDOWN_SECONDS = 15


def show_and_get_status(error: BaseException | None) -> int:
    """Print what Python prints when `error` ends a program, and return its exit status."""
    if error is None:
        return 0
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return error.code or 0
        print(error.code, file=sys.stderr)
        return 1
    hide_plumbing(error)
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    sys.excepthook(type(error), error, error.__traceback__)
    return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1


def wait_for_threads() -> None:
    """Wait as Python does after the last line, unless only queue runners, which never end, run."""
    if any(not thread.name.startswith("QueueRunnerThread") for thread in _blocking_threads()):
        threading._shutdown()  # type: ignore[attr-defined]  # It also stops idle thread pools.


def exit_process(status: int) -> NoReturn:
    """Exit through Python's own shutdown, so that exit handlers run and files are flushed."""
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in _blocking_threads():
        thread.join(max(0, deadline - time.monotonic()))
    if _blocking_threads():
        threading._shutdown = lambda: None  # type: ignore[attr-defined]
        if status:
            atexit._run_exitfuncs()
            # Closing a session waits for a stuck step. This timer needs no Python to fire.
            silent = os.open(os.devnull, os.O_WRONLY)
            faulthandler.dump_traceback_later(_SHUTDOWN_SECONDS, file=silent, exit=True)
    sys.exit(status)


def die_by_interrupt_at_exit() -> None:
    """End by SIGINT once Python has shut down, as Python does, so that a shell loop stops too."""
    with suppress(AttributeError, OSError, TypeError):
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["raise"], ctypes.c_void_p(signal.SIGINT), None)


def _blocking_threads() -> list[threading.Thread]:
    others = (thread for thread in threading.enumerate() if thread is not threading.main_thread())
    return [thread for thread in others if not thread.daemon and thread.is_alive()]
