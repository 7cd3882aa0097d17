"""Notebooks, all in one kernel."""

import os
import signal
import threading
import time

import nbformat
import pytest

from tests.tf1_queues.legacy.notebook.kernel import started_in

TOP = """
    %load_ext tf1_queues
    import argparse, sys, threading, time
    import tensorflow as tf
    """
FLAGS = """
    tf.app.flags.DEFINE_integer("batch", {}, "")
    FLAGS = tf.app.flags.FLAGS
    """
PIPELINE = """
    names = tf.train.string_input_producer(["{}"], shuffle=False)
    _, line = tf.TextLineReader().read(names)
    batch = tf.train.batch(tf.decode_csv(line, [[0]]), FLAGS.batch)
    """
START = """
    sess = tf.Session()
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    """
STEP = "print(sess.run(batch))"
COUNT = """
    for _ in range(600):  # Threads take a moment to end.
        count = sum(each.name.startswith("QueueRunner") for each in threading.enumerate())
        if count <= {}:
            break
        time.sleep(0.1)
    print(count)
    """
WEIGHT = """
    weight = tf.Variable(7)
    sess.run(weight.initializer)
    """


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "good.csv").write_text("".join(f"{number}\n" for number in range(1000)))
    (folder / "bad.csv").write_text("0\n1\nseven\n3\n4\n")
    return folder


@pytest.fixture(scope="module")
def running(folder):
    with started_in(folder) as kernel:
        assert kernel.attempt(TOP).error == ""
        yield kernel


@pytest.fixture
def kernel(running):
    running.run(FLAGS.format(2))
    running.run("tf.reset_default_graph()")
    yield running
    running.attempt("%tf1_queues --python3")
    running.attempt("if 'coord' in dir(): coord.request_stop(); coord.join()")


def run_all(kernel, *cells):
    return [kernel.run(cell) for cell in cells][-1]


def test_a_notebook_runs_again_from_the_top_and_leaves_no_runners(kernel):
    for size, first_batch in ((2, "[0 1]\n"), (2, "[0 1]\n"), (3, "[0 1 2]\n")):
        cells = TOP, FLAGS.format(size), PIPELINE.format("good.csv"), START, STEP
        assert run_all(kernel, *cells) == first_batch
        assert kernel.run(COUNT.format(4)) == "4\n"  # Two queues, each filled and closed.


def test_a_session_that_is_still_in_use_goes_on_where_it_was(kernel):
    run_all(kernel, PIPELINE.format("good.csv"), START, STEP, "kept = {'old': [(sess, coord)]}")
    run_all(kernel, "old_batch = batch", PIPELINE.format("good.csv"), START)
    assert kernel.run("print(kept['old'][0][0].run(old_batch))") == "[2 3]\n"
    kernel.run("del kept")
    assert kernel.run(COUNT.format(4)) == "4\n"
    # The replaced pipeline starts when something needs it after all.
    assert kernel.run("print(sess.run(old_batch))") == "[0 1]\n"


def test_a_session_that_only_a_librarys_thread_holds_stays_open(kernel):
    hold = "name = threading.Timer(300, print, [sess]); name.start(); name = name.name"
    run_all(kernel, PIPELINE.format("good.csv"), START, hold, START)
    read = """
        timer, = [each for each in threading.enumerate() if each.name == name]
        print(timer.args[0].run(batch))
        timer.cancel(); timer.join(); del timer
        """
    assert kernel.run(read) == "[0 1]\n"


def test_closing_an_old_session_spares_a_coordinator_that_the_new_one_shares(kernel):
    start = "sess = tf.Session(); threads = tf.train.start_queue_runners(sess, coord)"
    run_all(kernel, PIPELINE.format("good.csv"), START, STEP, start)
    assert kernel.run("print(sum(sess.run(batch).sum() for _ in range(100)))") == "19900\n"


def test_runners_started_again_in_one_session_obey_the_new_coordinator(kernel):
    start = "coord = tf.train.Coordinator(); threads = tf.train.start_queue_runners(sess, coord)"
    run_all(kernel, PIPELINE.format("good.csv"), "sess = tf.Session()", start, STEP, start)
    assert kernel.run(STEP) == "[2 3]\n"
    assert run_all(kernel, "coord.request_stop(); coord.join(threads)", COUNT.format(0)) == "0\n"


def test_a_finding_names_its_cell_each_time_and_a_mended_cell_is_rid_of_it(kernel):
    for _ in range(2):
        built = kernel.attempt(PIPELINE.format("bad.csv"))
        failed = kernel.attempt(START + "while True: sess.run(batch)")
        assert f"{built.place(3)}: error: " in failed.err and "bad.csv" in failed.err
        assert f"{failed.place(4)}: " in failed.err and "ipykernel_" not in failed.err
    assert run_all(kernel, PIPELINE.format("good.csv"), START, STEP) == "[0 1]\n"


def test_explaining_an_error_takes_no_record_from_the_session(kernel):
    run_all(kernel, PIPELINE.format("bad.csv").partition("batch =")[0], START)
    failed = kernel.attempt("number, = tf.decode_csv(line, [[0]])\nwhile True: sess.run(number)")
    assert f"{failed.place(1)}: error: " in failed.err and "seven" in failed.err
    assert kernel.run("print(sess.run(number))") == "3\n"


def test_a_hang_is_ended_and_the_session_keeps_its_variables(kernel):
    run_all(kernel, PIPELINE.format("good.csv"), "sess = tf.Session()", WEIGHT)
    hung = kernel.attempt("pass\n" + STEP)
    assert hung.error.startswith("HangError")
    assert f"{hung.place(2)}: error: " in hung.err and "start_queue_runners" in hung.err
    assert kernel.run("print(sess.run(weight))") == "7\n"
    # A closed queue must not pass for the end of the data.
    assert "was closed in this session" in kernel.attempt(STEP).error
    assert run_all(kernel, START, STEP) == "[0 1]\n"


@pytest.mark.parametrize(
    "step", ["sess.run(never)", "tf.keras.backend.function([], [never])([])"], ids=["run", "keras"]
)
def test_an_interrupt_ends_a_blocked_step_and_nothing_else(kernel, folder, step):
    def interrupt_when_blocked():
        while not (folder / "blocked").exists():
            time.sleep(0.05)
        (folder / "blocked").unlink()
        os.kill(kernel.pid, signal.SIGINT)

    run_all(kernel, PIPELINE.format("good.csv"), START, STEP, WEIGHT)
    threading.Thread(target=interrupt_when_blocked, daemon=True).start()
    shown = kernel.attempt(
        f"""
        from tf1_queues.runtime.python_threads import is_inside_tensorflow

        def could_still_feed():
            # Keras makes short calls first, so wait for one that lasts.
            main, before, now = threading.main_thread().ident, None, None
            while not (now and now is before and is_inside_tensorflow(now)):
                time.sleep(1)
                before, now = now, sys._current_frames()[main]
            del before, now
            open("blocked", "w").close()
            done.wait(300)

        never, done = tf.FIFOQueue(1, tf.int32).dequeue(), threading.Event()
        threading.Thread(target=could_still_feed).start()
        try:
            with sess.as_default():
                {step}
        finally:
            done.set()
        """
    )
    assert shown.error.startswith("KeyboardInterrupt"), shown
    assert kernel.run("print(sess.run(weight), sess.run(batch))") == "7 [2 3]\n"


def test_flags_see_the_users_arguments_and_not_the_kernels(kernel):
    assert kernel.run("print(argparse.ArgumentParser().parse_args())") == "Namespace()\n"
    main = FLAGS.format(5) + "tf.app.run(lambda rest: print(FLAGS.batch, rest[1:]))"
    assert kernel.run(main) == "5 []\n"
    kernel.run("sys.argv.append('--batch=9')")
    assert run_all(kernel, FLAGS.format(5), "print(FLAGS.batch); del sys.argv[1:]") == "9\n"
    assert kernel.attempt("tf.app.run(lambda _: 3)").error == "SystemExit: 3"


def test_a_cell_may_not_take_over_a_flag_of_a_module(kernel, folder):
    define = "import tensorflow as tf\ntf.flags.DEFINE_float('rate', 1, '')"
    (folder / "options.py").write_text(define)
    kernel.run("import options")
    assert kernel.attempt(define).error.startswith("DuplicateFlagError")


def test_errors_of_old_names_and_of_a_second_run_are_explained(kernel):
    shown = kernel.attempt("tf.contrib.kafka.KafkaDataset([])")
    assert f"{shown.place(1)}: error: " in shown.err and "[unavailable-name]" in shown.err
    kernel.run("tf.get_variable('w', [])")
    assert "reset_default_graph" in kernel.attempt("tf.get_variable('w', [])").err


def test_python_2_cells_give_their_old_results(kernel):
    run_all(kernel, "%tf1_queues --python2", "import random as chance\nround_up = 7")
    old = (
        "chance.seed(1)\nprint round_up / 2, chance.randint(0, 99), {'b': 0, 'c': 0, 'a': 0}.keys()"
    )
    assert kernel.run(old) == "3 13 ['a', 'c', 'b']\n"
    halves = "tf.data.Dataset.range(7, 8).map(lambda n: n + round_up / 2).make_one_shot_iterator()"
    assert kernel.run(f"print tf.Session().run({halves}.get_next())") == "10\n"
    run_all(kernel, "from os.path import *\n_old_div = 'mine'", "half = round_up / 2")
    assert kernel.run("print _old_div, half") == "mine 3\n"
    assert "cell of its own" in kernel.attempt("%tf1_queues --python3\nhalf = 1 / 2").err
    assert kernel.run("print(7 / 2)") == "3.5\n"


@pytest.mark.parametrize(
    ("earlier", "cell", "out", "complaint"),
    [
        ("n = 7", "print n / 2", "3\n", "running cells as Python 2"),
        ("n = 7", "for _ in xrange(1): print(n / 2)", "3\n", "running cells as Python 2"),
        ("n = 7 / 2", "print n", "", "has run as Python 3"),
        ("n = 7 / 2", "print(xrange(1))", "", "has run as Python 3"),
        ("n = 7", "print(reduce(max, [n]) / 2)", "", "to %tf1_queues"),
        ("n = f'{7}'", "for _ in xrange(1): print(7 / 2)", "3.5\n", ""),
        ("from __future__ import division", "print 7 / 2", "3.5\n", "running cells as Python 2"),
    ],
)
def test_cells_turn_to_python_2_only_if_none_has_run_with_another_meaning(
    running, earlier, cell, out, complaint
):
    running.run("%unload_ext tf1_queues\nIn[1:] = []")
    running.run("from tf1_queues import legacy\nlegacy.activate()")
    running.run(earlier)
    shown = running.attempt(cell)
    assert shown.out == out and complaint in shown.err + shown.error
    running.run(TOP)


def test_a_later_cell_of_the_saved_notebook_shows_python_2_in_time(running, folder):
    saved = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("print 'done'")])
    nbformat.write(saved, folder / "old.ipynb")
    (folder / "damaged.ipynb").write_text("{")
    for name, half in (("old", "3\n"), ("damaged", "3.5\n")):
        running.run(f"In[1:], __session__ = [], '{name}.ipynb'")
        assert running.attempt("%reload_ext tf1_queues").error == ""
        assert running.run("print(7 / 2)") == half
