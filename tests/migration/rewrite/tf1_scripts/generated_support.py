"""The files that generated programs read, and the facts that they print."""
import itertools
import os

import numpy as np
import tensorflow.compat.v1 as tf

_ticks = itertools.count(1)


def _write(stem, parts, head=b'', tail=b''):
    names = ['%s%d' % (stem, n) for n in range(len(parts))]
    for name, part in zip(names, parts):
        with open(name, 'wb') as f:
            f.write(head + b''.join(part) + tail)
    return names


def _shards(form):
    return [[form(n) for n in range(a, b)] for a, b in [(0, 5), (5, 8), (8, 12)]]


def lines():
    return _write('lines', _shards(lambda n: b'%d\n' % n))


def table():
    return _write('table', _shards(lambda n: b'%d,0.5\r\n' % n), head=b'n,x\r\n')


def text():
    ends = {4: b'', 7: b'\r', 9: b'\r\n'}
    return _write('text', _shards(lambda n: (b'\xff\ra\0' * n)[:n].rstrip(b'\r') + ends.get(n, b'\n')))


def binary():
    return _write('binary', _shards(lambda n: bytes([n, 0, 0])), head=b'hd', tail=b'x')


def small_files():
    return _write('small', [[b'%d' % n] for n in range(12)])


def note():
    return _write('note', [[b'four']])[0]


def records():
    def example(n):
        feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[n]))
        return tf.train.Example(features=tf.train.Features(feature={'n': feature}))

    names = _write('records', [[]] * 3)
    for name, part in zip(names, _shards(example)):
        with tf.io.TFRecordWriter(name) as writer:
            for each in part:
                writer.write(each.SerializeToString())
    return names


def counter(limit):
    numbers = itertools.islice(itertools.count(), limit)
    return lambda: np.int32(next(numbers))


def tick():
    return np.float64(next(_ticks))


def dump():
    open('unused.txt', 'w').close()
    return True


def describe(batch):
    print(type(batch).__name__)
    tensors = list(batch.values() if isinstance(batch, dict) else batch)
    print([(each.dtype.name, each.shape.as_list()) for each in tensors])
    return tensors


def report(batches):
    print([(values[0].tolist(), values[1].tolist()) for values in batches])
    noise = [each for values in batches for each in values[2].tolist()]
    print('fresh draws:', len(set(noise)) == len(noise), 'wrote:', os.path.exists('unused.txt'))


def show(batch, ordered, again=None, fed=None, other=None):
    tensors = describe(batch)
    rows, noise = [], []
    with tf.Session() as sess:
        sess.run([tf.local_variables_initializer(), tf.tables_initializer()])
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        try:
            for _ in range(14):
                values = sess.run(tensors)
                rows += zip(values[0].tolist(), values[1].tolist())
                noise += values[2].tolist()
                if other is not None:
                    noise += sess.run(tf.nest.flatten(other))[2].tolist()
                if again is not None:
                    sess.run(again)
        except tf.errors.OutOfRangeError:
            print('ended')
        if fed:
            print(sess.run(tensors[0] + 1, {fed: np.ones(tensors[0].shape.as_list()[0] or 2)}))
        coord.request_stop()
        coord.join(threads)
    print(rows if ordered else sorted(rows))
    print('fresh draws:', len(set(noise)) == len(noise), 'wrote:', os.path.exists('unused.txt'))


def _listed(value):
    return [part.tolist() for part in value] if isinstance(value, tuple) else value.tolist()


def drain(towers, whole):
    """Read the towers in turn until all have ended. Print their batches, or else their numbers."""
    print([type(batch).__name__ for batch in towers])
    towers = [list(batch.values() if isinstance(batch, dict) else batch) for batch in towers]
    print([(type(each).__name__, each.dtype.name, each.shape.ndims) for each in towers[0]])
    batches = []
    with tf.Session() as sess:
        sess.run([tf.local_variables_initializer(), tf.tables_initializer()])
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        while towers:
            try:
                batches.append(sess.run(towers[0]))
                towers.append(towers[0])
            except tf.errors.OutOfRangeError:
                pass
            del towers[0]
        coord.request_stop()
        coord.join(threads)
    if whole:
        print(sorted(str([_listed(values[0]), _listed(values[1])]) for values in batches))
    else:
        print(sorted(each for values in batches for each in values[0].tolist()))
    noise = [each for values in batches for each in values[2].tolist()]
    print('fresh draws:', len(set(noise)) == len(noise), 'wrote:', os.path.exists('unused.txt'))
