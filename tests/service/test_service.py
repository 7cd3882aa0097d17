"""Converted datasets on the tf.data service: a dispatcher and two worker processes."""

import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import islice

import pytest
import tensorflow as tf

import migration
from tests.scaling.numbered import COUNT, SOURCES, numbers, pipeline, with_a_draw, with_python

service = tf.data.experimental.service

WORKER = """
import sys
import tensorflow as tf
service = tf.data.experimental.service
config = service.WorkerConfig(sys.argv[1], heartbeat_interval_ms=100, dispatcher_timeout_ms=2000)
worker = service.WorkerServer(config)
print("ready", flush=True)
sys.stdin.read()
"""


@contextmanager
def cluster():
    dispatcher = service.DispatchServer(
        service.DispatcherConfig(worker_timeout_ms=3000, job_gc_check_interval_ms=200)
    )
    command = [sys.executable, "-c", WORKER, dispatcher.target.split("://")[1]]
    workers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)
    ]
    try:
        assert [worker.stdout.readline() for worker in workers] == [b"ready\n"] * 2
        yield dispatcher.target, workers
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()
        dispatcher.stop()


@pytest.fixture(scope="module")
def address():
    with cluster() as (target, _):
        yield target


def served(queues, target):
    distribute = service.distribute(service.ShardingPolicy.DYNAMIC, target)
    return migration.to_dataset(queues).apply(distribute)


@pytest.mark.parametrize("order", [{}, {"shuffle": True}, {"shuffle": True, "seed": 3}])
@pytest.mark.parametrize("source", SOURCES)
def test_each_record_arrives_once_an_epoch(tmp_path, address, source, order):
    queues = pipeline(tmp_path, source, num_epochs=2, **order)
    assert sorted(numbers(served(queues, address))) == sorted(2 * [*range(COUNT)])


@pytest.mark.parametrize(
    ("decode", "op"), [(with_a_draw, "RandomUniformInt"), (with_python, "PyFunc")]
)
def test_state_is_refused(tmp_path, address, decode, op):
    with pytest.raises(tf.errors.FailedPreconditionError, match=f"{op} is stateful"):
        served(pipeline(tmp_path, "tfrecords", decode=decode), address)


def test_a_killed_worker_loses_what_it_held_and_nothing_is_repeated(tmp_path):
    files, per_file = 20, 500
    queues = pipeline(tmp_path, "tfrecords", files, files * per_file, batch_size=10)
    with cluster() as (target, workers):
        batches = iter(served(queues, target))
        arrived = []
        # Two files under way show that both workers have started.
        while sum(0 < n < per_file for n in Counter(r // per_file for r in arrived).values()) < 2:
            arrived += numbers(islice(batches, 1)) or pytest.fail("one worker did it all")
        workers[0].kill()
        arrived += numbers(batches)
    lost = set(range(files * per_file)) - set(arrived)
    assert len(arrived) == len(set(arrived))
    assert 1 <= len({record // per_file for record in lost}) <= 2
