"""Imports TensorFlow once, then forks for each command, which spares most tests that wait.

Each line of input is a JSON request, and each line of output is the exit status of one.
"""

import json
import os
import signal
import sys

TIME_LIMIT = 150


def become(request):
    signal.alarm(TIME_LIMIT)
    os.chdir(request["folder"])
    for descriptor, path in enumerate(request["streams"]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["tf1-queues", *request["arguments"]]
    main()


if __name__ == "__main__":
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import gc

    import tensorflow  # noqa: F401

    import tf1_queues.legacy.launch  # noqa: F401
    from tf1_queues.cli import main

    gc.freeze()  # Children then exit without sweeping all of TensorFlow.
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            become(json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
