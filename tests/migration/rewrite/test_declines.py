"""What cannot be shown to keep its data is left whole, with a place and a reason."""

import re
from textwrap import dedent

import pytest

from tests.migration.rewrite.cases import port_text

READ = """
queue = tf.train.string_input_producer(['a'])
_, line = tf.TextLineReader().read(queue)
"""
BATCHED = READ + "batch = tf.train.batch([line], 2)\n"
COUNTED = "tf.train.range_input_producer(9, num_epochs=2).dequeue()\n"
HELPER = """
def read(queue):
    _, line = tf.TextLineReader().read(queue)
    return line
"""
PROVIDED = """
slim = tf.contrib.slim
decoder = slim.tfexample_decoder.TFExampleDecoder(SPEC, {'n': slim.tfexample_decoder.Tensor('n')})
data = slim.dataset.Dataset('a', tf.TFRecordReader, decoder, 9, {})
p = slim.dataset_data_provider.DatasetDataProvider(data)
n, = p.get(['n'])
tf.train.batch([n], 2)
"""
FED = """
import threading
piece = tf.placeholder(tf.int32)
q = tf.FIFOQueue(3, tf.int32)
fill = q.enqueue([piece])
taken = q.dequeue()
def feed(sess):
    for n in N:
        sess.run(fill, {piece: n})
"""
STARTS = "threading.Thread(target=feed, args=(sess,)).start()\n"
REFILLED = """
names = tf.placeholder(tf.int32, [None])
q = tf.FIFOQueue(9, [tf.int32])
fill = q.enqueue_many([names])
sess.run(fill, {names: N})
"""
APART = """
def fill(q):
    n = tf.train.range_input_producer(9).dequeue()
    tf.train.add_queue_runner(tf.train.QueueRunner(q, [q.enqueue([n])]))
q = tf.FIFOQueue(3, [tf.int32])
"""
INDEXED = """
def inputs(rows, other):
    row = tf.gather(rows, tf.train.range_input_producer(9).dequeue()) * other.scale
    {}
    return tf.train.batch([row], 2)
inputs([[1.0]] * 9, OTHER)
"""
ITERATED = "it = tf.data.Dataset.range(9).make_one_shot_iterator()\nn = it.get_next()\n"
PRELOADED = """
data = tf.Variable(tf.placeholder(tf.int32, [9]), trainable=False, collections=[])
tf.train.batch(tf.train.slice_input_producer([data]), 2)
"""

CASES = {
    "two batchers": (
        READ + "a = tf.train.batch([line], 2)\nb = tf.train.batch([line], 3)",
        "share these records|both for the batches",
    ),
    "one batching helper called twice": (
        READ + "def group(x):\n    return tf.train.batch([x], 2)\na = group(line)\nb = group(line)",
        "share these records|both for the batches",
    ),
    "two ifs that may both batch": (
        READ + "if A:\n    a = tf.train.batch([line], 2)\nif B:\n    b = tf.train.batch([line], 3)",
        "share these records|both for the batches",
    ),
    "batchers in a loop": (
        READ + "for tower in range(2):\n    a = tf.train.batch([line], 2 + tower)",
        "made in a loop",
    ),
    "record fetched beside its batch": (
        READ + "a = tf.train.batch([line], 2)\nsess.run([a, line])",
        "line is used both",
    ),
    "record fetched after a branch batched it": (
        READ + "if A:\n    a = tf.train.batch([line], 2)\nsess.run(line)",
        "line is used both",
    ),
    "record read by a function": (
        READ + "a = tf.train.batch([line], 2)\ndef peek(sess):\n    return sess.run(line)",
        "line is used both",
    ),
    "record kept in a global list": (
        "seen = []\ndef note(x):\n    seen.append(x)\n    return x\n"
        + READ
        + "a = tf.train.batch([note(line)], 2)\nsess.run(seen)",
        "seen is used both",
    ),
    "two readers for two consumers": (
        HELPER + "q = tf.train.string_input_producer(['a'])\na = read(q)\nb = read(q)",
        "several consumers",
    ),
    "readers in a loop": (
        HELPER + "q = tf.train.string_input_producer(['a'])\nlines = [read(q) for _ in range(2)]",
        "several consumers",
    ),
    "a global queue read by a function called twice": (
        "q = tf.train.string_input_producer(['a'])\n"
        "def read():\n    return tf.TextLineReader().read(q)\na = read()\nb = read()",
        "several consumers",
    ),
    "one reader for two queues": (
        "r = tf.TextLineReader()\na = r.read(tf.train.string_input_producer(['a']))\n"
        "b = r.read(tf.train.string_input_producer(['b']))",
        "several consumers",
    ),
    "a batching method called twice": (
        """
        class Source:
            def __init__(self):
                _, self.line = tf.TextLineReader().read(tf.train.string_input_producer(['a']))
            def batches(self, size):
                return tf.train.batch([self.line], size)
        source = Source()
        a, b = source.batches(2), source.batches(3)
        """,
        "may run twice",
    ),
    "an attribute fetched beside its batch": (
        """
        class Source:
            def __init__(self):
                _, self.line = tf.TextLineReader().read(tf.train.string_input_producer(['a']))
                self.batch = tf.train.batch([self.line], 2)
        sess.run(Source().line)
        """,
        "is used both",
    ),
    "towers that treat the first tower's records differently": (
        """
        class Model:
            def tower(self, index):
                if index == 0:
                    self.n = tf.train.range_input_producer(9).dequeue()
                return tf.train.batch([self.n + index], 2)
        """,
        "only some branches",
    ),
    "passes that share the first pass's reader": (
        "for i in range(2):\n    if i == 0:\n        n = tf.train.range_input_producer(9).dequeue()"
        "\n    tf.train.batch([n], 2)",
        "only some branches",
    ),
    "a variable": (
        "step = tf.Variable(0.0)" + READ + "tf.train.batch([tf.string_to_number(line) * step], 2)",
        "uses a variable",
    ),
    "a variable read by a helper": (
        "def scaled(x):\n    return x * tf.train.get_global_step()"
        + READ
        + "tf.train.batch([scaled(line)], 2)",
        "uses a variable",
    ),
    "a counter as control input": (
        "n = tf.Variable(0)"
        + READ
        + "with tf.control_dependencies([n.assign_add(1)]):\n    x = tf.identity(line)\n"
        "tf.train.batch([x], 2)",
        "uses a variable",
    ),
    "a counter around the batcher": (
        "n = tf.Variable(0)"
        + READ
        + "with tf.control_dependencies([n.assign_add(1)]):\n    tf.train.batch([line], 2)",
        "control_dependencies",
    ),
    "a draw that the model uses too": (
        "gain = tf.random_uniform([], seed=1)"
        + READ
        + "a = tf.train.batch([line, gain], 2)\nloss = a[1] * gain",
        "gain is used both",
    ),
    "a draw passed in": (
        "def load(gain):\n    n = tf.train.range_input_producer(3).dequeue()\n"
        "    return tf.train.batch([n, gain], 2)\nload(tf.random_uniform([]))",
        "random tensor",
    ),
    "draws in branches under a graph seed": (
        "tf.set_random_seed(1)"
        + READ
        + "tf.train.batch([tf.cond(line, lambda: tf.random_uniform([]), lambda: 0.0)], 2)",
        "inside tf.cond",
    ),
    "draws in branches under an Estimator's seed": (
        "tf.estimator.RunConfig(tf_random_seed=1)"
        + READ
        + "tf.train.batch([tf.cond(line, lambda: tf.random_uniform([]), lambda: 0.0)], 2)",
        "inside tf.cond",
    ),
    "random file names": (
        "q = tf.train.string_input_producer(tf.random_shuffle(['a', 'b']))\nq.dequeue()",
        "drawn anew for each epoch",
    ),
    "queue size": (READ + "sess.run(queue.size())", "no dataset offers"),
    "reader state": (
        "r = tf.TextLineReader()\nr.read(tf.train.string_input_producer(['a']))\nr.reset()",
        "no dataset offers",
    ),
    "a queue given to unknown code": (
        "import other\nother.consume(tf.train.string_input_producer(['a']))",
        "no dataset offers",
    ),
    "a helper that nothing calls": (HELPER, "cannot be seen"),
    "a batching helper that nothing calls": (
        "def group(x):\n    return tf.train.batch([x], 2)",
        "nothing in these files calls group",
    ),
    "a helper that is also a callback": (
        "import other\ndef group(x):\n    return tf.train.batch([x], 2)"
        + READ
        + "group(line)\nother.register(group)",
        "handed to other code",
    ),
    "only one of two returned streams": (
        "def both():\n    a = tf.train.range_input_producer(9, 1).dequeue()\n"
        "    b = tf.train.range_input_producer(2, 1).dequeue()\n    return a, b\n"
        "a, b = both()\ntf.train.batch([a + 1], 2)\nc, d = both()\ntf.train.batch([c, d], 2)",
        "only some are used",
    ),
    "a queue that the main thread feeds": (FED + "feed(sess)", "not by one thread"),
    "a feeder that skips what does not fit": (
        FED.replace("sess.run(fill, {piece: n})", "try:\n            sess.run(fill, {piece: n})")
        + f"        except ValueError:\n            continue\n{STARTS}",
        "skips values",
    ),
    "a feeder whose data is deleted": (
        FED.replace("feed(sess)", "feed(sess, N)")
        + "data = [1]\nthreading.Thread(target=feed, args=(sess, data)).start()\ndel data",
        "not at hand",
    ),
    "buckets whose size is a tensor": (
        READ + "tf.contrib.training.bucket([line], 0, tf.constant(2), 1)",
        "is a tensor",
    ),
    "an array that is changed through another name": (
        INDEXED.format("centred = rows\n    centred -= rows.mean(0)"),
        "centred changes between",
    ),
    "an array that an unknown method changes": (
        INDEXED.format("other.shuffle(rows)"),
        "rows changes between",
    ),
    "a setting that a helper changes through another name": (
        "def double(given):\n    same = given\n    same.scale = 2\n"
        + INDEXED.format("double(other)"),
        "same.scale changes between",
    ),
    "a feeder that is also called": (FED + STARTS + "feed(sess)", "not by one thread"),
    "several feeding threads": (FED + f"for _ in range(4):\n    {STARTS}", "more than one thread"),
    "a feeder for each epoch": (
        FED + f"def epoch():\n    {STARTS}epoch()\nepoch()",
        "more than one thread",
    ),
    "a feeder that runs other ops": (FED + "    sess.run(step)\n" + STARTS, "other ways too"),
    "a feeder with more to do": (FED + "    save()\n" + STARTS, "has more to do"),
    "a feeder that signals": (FED + "        ready.set()\n" + STARTS, "tells another"),
    "a feeder that stops the program": (FED + "        coord.request_stop()\n" + STARTS, "tells"),
    "a feeder that keeps a log": (
        "seen = []" + FED + "        seen.append(n)\n" + STARTS + "print(seen)",
        "changes seen",
    ),
    "a feeder that would catch its own end": (
        FED.replace("for n in N:", "try:") + "    except:\n        raise\n" + STARTS,
        "end of a generator",
    ),
    "a feeder that is asked whether it is done": (
        FED + "thread = " + STARTS.replace(".start()", "") + "thread.start()\nthread.is_alive()",
        "does not offer",
    ),
    "a queue that is read after its feeder has been joined": (
        FED + "t = " + STARTS.replace(".start()", "") + "t.start()\nt.join()\nsess.run(taken)",
        "after it has waited",
    ),
    "a fed queue that is drained after it is closed": (
        FED + STARTS + "sess.run(q.close())\nsess.run(taken)",
        "after it has closed",
    ),
    "a fed queue with a timeout": (FED + STARTS + "tf.RunOptions(timeout_in_ms=9)", "timeout"),
    "a queue that is fed through other ops": (
        FED.replace("enqueue([piece])", "enqueue([piece + 1])") + STARTS,
        "not straight from placeholders",
    ),
    "rows that are fed and batched twice": (
        REFILLED + "tf.train.batch([q.dequeue_many(2)], 2)",
        "read past the rows",
    ),
    "rows that are fed and prefetched": (
        REFILLED + "tf.contrib.slim.prefetch_queue.prefetch_queue([q.dequeue()]).dequeue()",
        "read past the rows",
    ),
    "rows that are fed beside a producer's": (
        REFILLED + "tf.train.batch([q.dequeue(), tf.train.range_input_producer(9).dequeue()], 2)",
        "read past the rows",
    ),
    "rows that another thread may take": (
        "import threading" + REFILLED + "q.dequeue()",
        "not by one thread",
    ),
    "rows that a callback feeds": (
        REFILLED + "def more():\n    sess.run(fill, {names: N})\nregister(more)\nq.dequeue()",
        "which thread",
    ),
    "rows that are fed to a queue that is closed": (
        REFILLED + "sess.run(q.close())\nq.dequeue()",
        "no dataset offers",
    ),
    "a fed batch size on data that ends": (
        "n = " + COUNTED + "tf.train.batch([n], tf.placeholder(tf.int32))",
        "a smaller batch could take",
    ),
    "a batch size in a variable": (READ + "tf.train.batch([line], tf.Variable(2))", "a variable"),
    "a queue that is filled in some cases": (APART + "if A:\n    fill(q)\nq.dequeue()", "in time"),
    "a queue that is filled late": (APART + "q.dequeue()\nfill(q)", "in time"),
    "a queue that is filled twice": (APART + "fill(q)\nfill(q)\nq.dequeue()", "in time|several"),
    "an iterator that others take from": (
        ITERATED + "tf.train.batch([n], 2)\nsess.run(it.get_next())",
        "other code may use",
    ),
    "an iterator that the program starts": (
        ITERATED.replace("one_shot", "initializable") + "tf.train.batch([n], 2)",
        "not a one-shot one",
    ),
    "a check that never ran, in a branch": (
        "def same():\n    tf.assert_equal(A, 'a')\n    return 'a'"
        + READ
        + "tf.train.batch([tf.cond(line > 'a', same, lambda: 'b')], 2)",
        "branch always runs it",
    ),
    "a single example that may be taken after a batch": (
        "q = tf.train.range_input_producer(9)\na = q.dequeue()\nb = q.dequeue_many(2)\n"
        "def step():\n    sess.run(b)\nstep()\nsess.run(a)",
        "several consumers",
    ),
    "preloaded data that is assigned again": (PRELOADED + "data.assign(X)", "may change"),
    "preloaded data that is initialised late": (
        PRELOADED
        + "sess = tf.Session()\ntf.train.start_queue_runners(sess)\ndata.initializer.run()",
        "not started once|may change",
    ),
    "preloaded data that a saver may restore": (
        PRELOADED.replace(", collections=[]", ""),
        "may change",
    ),
    "an object whose records are batched and fetched": (
        """
        class Source:
            def __init__(self):
                self.n = tf.train.range_input_producer(9).dequeue()
            def batches(self):
                return tf.train.batch([self.n], 2)
        def make():
            return Source()
        sess.run([make().batches(), make().n])
        """,
        "also used here",
    ),
    "towers that dequeue different numbers": (
        "q = tf.train.range_input_producer(9)\nfor n in N:\n    q.dequeue_many(n)",
        "not at hand",
    ),
    "a queue's size beside its summary": (
        READ + "size = queue.size()\ntf.summary.scalar('size', size)\nsess.run(size)",
        "no dataset offers",
    ),
    "a record's shape after a batch of many": (
        READ + "x = tf.stack([line])\nb = tf.train.batch([x], 2, enqueue_many=True)\nx.get_shape()",
        "used both",
    ),
    "dequeues of two sizes": (
        "q = tf.train.range_input_producer(9)\na = q.dequeue()\nb = q.dequeue_many(2)\nuse(a, b)",
        "several consumers",
    ),
    "a shared queue under a batcher": (
        "q = tf.train.range_input_producer(9)\na = q.dequeue()\ntf.train.batch([q.dequeue()], 2)",
        "shares the records",
    ),
    "a sampler of contrib's": (
        READ + "tf.contrib.training.stratified_sample([line], line, [0.5, 0.5], 2)",
        "inside a library",
    ),
    "a provider of an unseen Dataset": (
        PROVIDED.replace("data =", "other ="),
        "cannot be followed",
    ),
    "a provider with a reader of the program's own": (
        PROVIDED.replace("tf.TFRecordReader", "Reader"),
        "which of TensorFlow's readers",
    ),
    "a provider whose reader is replaced": (
        PROVIDED.replace("\np =", "\ndata.reader = tf.TextLineReader\np ="),
        "which of TensorFlow's readers",
    ),
    "a provider with a handler that runs the program's code": (
        PROVIDED.replace("Tensor('n')", "ItemHandlerCallback('n', F)"),
        "what this item handler builds",
    ),
    "a provider's key": (PROVIDED.replace("get(['n'])", "get(['record_key'])"), "record_key"),
    "a provider's items": (PROVIDED + "p.list_items()", "no dataset offers"),
    "a provider whose Dataset changes": (PROVIDED + "data = 1\np.num_samples()", "data changes"),
    "a provider's record beside its batch": (PROVIDED + "sess.run(p.get(['n']))", "used both"),
    "a parse_fn of several records": (
        "tf.contrib.learn.read_batch_examples('a', 2, tf.TFRecordReader, read_batch_size=9, "
        "parse_fn=lambda x: x)",
        "several records at a time",
    ),
    "a library's batch found by name": (
        "tf.contrib.learn.read_batch_examples('a', 2, tf.TFRecordReader, name='x')\nf('x:1')",
        "looked up by name",
    ),
    "buckets of a dict of one": (
        READ + "tf.contrib.training.bucket_by_sequence_length(line, {'a': line}, 2, [3])",
        "inside a list",
    ),
    "batches of a queue that a helper gives to each tower": (
        "def clones(function, args=None):\n    args = args or []\n    for _ in N:\n"
        "        function(*args)\n"
        "def tower(queue):\n    return tf.TextLineReader().read(queue)\n"
        "clones(tower, [tf.train.string_input_producer(['a'])])",
        "several consumers",
    ),
    "a record in a collection that is read": (
        READ + "tf.add_to_collection('lines', line)\ntf.train.batch([line], 2)\n"
        "tf.get_collection('lines')",
        "graph collection",
    ),
    "a record in a collection that may be read": (
        READ + "tf.add_to_collection('lines', line)\ntf.train.batch([line], 2)\n"
        "tf.get_collection(NAME)",
        "graph collection",
    ),
    "starred arguments": (READ + "tf.train.batch([line], **options)", r"\*\*kwargs"),
    "a queue op found by name": (
        READ + "tf.train.batch([line], 2)\nsess.run('batch/fifo_queue_Size:0')",
        "looked up by name",
    ),
    "a moved op found by its default name": (
        READ + "tf.train.batch([tf.reshape(line, [1])], 2)\nsess.run('Reshape_1:0')",
        "looked up by its name",
    ),
    "runners that are looked into": (
        READ + "tf.train.batch([line], 2)\ntf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[0].queue",
        "looks into its queue runners",
    ),
    "an epoch counter that is read": (
        COUNTED + "epoch = tf.local_variables()[0]",
        "counter of num_epochs",
    ),
    "an epoch counter that is reset in a loop": (
        COUNTED + "reset = tf.group(tf.local_variables_initializer())\n"
        "for i in N:\n    reset.run()",
        "may be reset",
    ),
    "an epoch counter that is reset after the start": (
        COUNTED + "reset = tf.local_variables_initializer()\nsess.run(reset)\n"
        "tf.train.start_queue_runners(sess)\nsess.run(reset)",
        "may be reset",
    ),
    "a call into an unknown library": (
        "import augmentor" + READ + "tf.train.batch([augmentor.shake(line)], 2)",
        r"augmentor.shake\(\), of which it is not known",
    ),
    "a function that is looked up": (
        READ + "tf.train.batch([getattr(tf.image, NAME)(line)], 2)",
        "--check",
    ),
    "a value that may be a list, through a helper": (
        "def group(x, y):\n    return tf.train.batch([tf.concat(x, 0), y], 2)"
        + READ
        + "group(tf.map_fn(F, line), line)",
        "may be or hold a list",
    ),
    "a size that is computed for the model too": (
        "size = tf.constant(2) * 2\nprint(size)"
        + READ
        + "tf.train.batch([tf.fill([size], line)], 2)",
        "static shape may come from size",
    ),
    "a tensor that a decorator keeps": (
        "import functools\n@functools.lru_cache()\ndef end():\n    return tf.constant('.')"
        + READ
        + "tf.train.batch([line + end()], 2)",
        "may keep a tensor",
    ),
    "a tensor that a helper keeps": (
        "KEPT = {}\ndef end():\n    return KEPT.setdefault(0, tf.constant('.'))"
        + READ
        + "tf.train.batch([line + end()], 2)\nsess.run(end())",
        "both for the batches",
    ),
    "an operator of the program's own": (
        "class Words:\n    def __getitem__(self, x):\n        return x\nwords = Words()"
        + READ
        + "tf.train.batch([words[line]], 2)",
        "__getitem__",
    ),
    "a cond of one-item lists": (
        READ + "tf.train.batch([tf.cond(A, lambda: [line], lambda: [line]) + 'x'], 2)",
        "unpacks a list of one",
    ),
    "a test of a tensor that is expected to fail": (
        READ + "try:\n    x = 'a' if line else line\nexcept TypeError:\n    x = line\n"
        "tf.train.batch([x], 2)",
        "AutoGraph",
    ),
    "an iterator that is used up before the batcher": (
        "sizes = iter([1, 2])"
        + READ
        + "x = [tf.substr(line, 0, n) for n in sizes]\nlist(sizes)\ntf.train.batch(x, 2)",
        "sizes changes between",
    ),
    "an array that NumPy changes before the batcher": (
        "import numpy as np\nmean = np.ones(1)"
        + READ
        + "x = tf.string_to_number(line) - mean\ny = np.add(mean, 1, out=mean)\n"
        + "tf.train.batch([x], 2)",
        "mean changes between",
    ),
    "a redefined builtin": (
        "list = [1]" + READ + "a = tf.train.batch([line, line], 2)\nprint(sess.run(a))",
        "Python's list",
    ),
    "a reader handed to unseen code": (
        "class Source:\n    def reader(self):\n        return tf.TFRecordReader()",
        "no read of it",
    ),
    "seeded Python draws that would change places": (
        "import random\nrandom.seed(1)" + READ + "x = tf.substr(line, random.randint(0, 9), 1)\n"
        "print(random.random())\ntf.train.batch([x], 2)",
        "Python's seeded draws",
    ),
    "a seeded Python draw that a summary would repeat": (
        "import random\nrandom.seed(1)" + READ + "x = tf.substr(line, random.randint(0, 9), 1)\n"
        "tf.summary.text('x', x)\ntf.train.batch([x], 2)",
        "Python's seeded draws",
    ),
    "a batcher behind functools.partial": (
        "import functools\nmake = functools.partial(tf.train.batch, batch_size=2)"
        + READ
        + "make([line])",
        "batch is called in a way",
    ),
    "a batcher looked up by name": (
        READ + "getattr(tf.train, 'batch' if A else 'maybe_batch')([line], 2)",
        "batch is called in a way",
    ),
    "a batcher taken from a dict's get": (
        READ + "{'plain': tf.train.batch}.get(KIND)([line], 2)",
        "batch is called in a way",
    ),
    "a global that changes before the batcher": (
        "SIZE = 1\ndef cut(x):\n    return tf.substr(x, 0, SIZE)"
        + READ
        + "x = cut(line)\nSIZE = 2\ntf.train.batch([x], 2)",
        "SIZE changes between",
    ),
    "a global that a helper changes before the batcher": (
        "SIZE = 1\ndef grow():\n    global SIZE\n    SIZE = 2"
        + READ
        + "x = tf.substr(line, 0, SIZE)\ngrow()\ntf.train.batch([x], 2)",
        "SIZE changes between",
    ),
    "an attribute that a method changes before the batcher": (
        "class Cutter:\n    def cut(self, x):\n        return tf.substr(x, 0, self.size)\n"
        "    def grow(self):\n        self.size += 1\ncutter = Cutter()"
        + READ
        + "x = cutter.cut(line)\ncutter.grow()\ntf.train.batch([x], 2)",
        "self.size changes between",
    ),
    "a dict that a helper changes before the batcher": (
        "options = {'size': 1}\ndef grow():\n    options['size'] = 2"
        + READ
        + "x = tf.substr(line, 0, options['size'])\ngrow()\ntf.train.batch([x], 2)",
        "changes between",
    ),
    "a record's tensor fetched by name": (
        READ + "x = tf.identity(line, name='text')\ntf.train.batch([x], 2)\nsess.run('text:0')",
        "looked up by its name",
    ),
    "a record handed over in a global dict": (
        "state = {}\ndef read():\n    queue = tf.train.range_input_producer(9)\n"
        "    state['x'] = queue.dequeue()\n"
        "def group():\n    return tf.train.batch([state['x']], 2)\nread()\ngroup()",
        "brings records from outside",
    ),
    "a list that per-record code changes and later code reads": (
        "sizes = []\ndef note(x):\n    sizes.append(1)\n    return x"
        + READ
        + "x = note(line)\ncount = len(sizes)\ntf.train.batch([x], count)",
        "sizes changes between",
    ),
    "a list that a summary's second build would change again": (
        "sizes = []\ndef cut(x):\n    sizes.append(1)\n    tf.summary.text('x', x)\n"
        "    return tf.substr(x, 0, len(sizes))" + READ + "tf.train.batch([cut(line)], 2)",
        "change sizes twice",
    ),
    "a file that is closed before the batcher": (
        "file = open('size')"
        + READ
        + "x = tf.substr(line, 0, int(file.read()))\nfile.close()\ntf.train.batch([x], 2)",
        "changes between",
    ),
    "a variable that is deleted before the batcher": (
        "size = 1" + READ + "x = tf.substr(line, 0, size)\ndel size\ntf.train.batch([x], 2)",
        "size changes between",
    ),
    "a handler that would hide a bad record": (
        BATCHED + "try:\n    while True:\n        sess.run(batch)\nexcept:\n    print('done')",
        "would hide the error",
    ),
    "a handler that would skip a bad batch, through a helper": (
        BATCHED + "def step():\n    batch.eval()\nfor _ in range(9):\n    try:\n        step()\n"
        "    except (KeyError, tf.errors.InvalidArgumentError):\n        continue",
        "would hide the error",
    ),
    "a handler around join": (
        BATCHED + "coord = tf.train.Coordinator()\nsess.run(batch)\ntry:\n    coord.join()\n"
        "except tf.errors.DataLossError as error:\n    print(error)",
        "error from join",
    ),
    "a table with no initializer": (
        "t = tf.lookup.StaticHashTable(init, 0)" + READ + "tf.train.batch([t.lookup(line)], 2)",
        "uses a table",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_is_left_whole_with_a_reason(name, tmp_path):
    source, reason = CASES[name]
    source = dedent(source) + "\ntf.train.start_queue_runners(sess)\n"
    plan, text = port_text(tmp_path, source)

    (pipeline,) = plan.pipelines
    assert re.search(reason, pipeline.reason or "ported")
    assert re.search(r"producer|Queue|Reader|Provider|batch", text.splitlines()[pipeline.line - 1])
    assert "tf1-migrate run" in pipeline.finding().fix
    if "contrib" not in source and "estimator" not in source:
        assert set(source.splitlines()) <= set(text.splitlines())


@pytest.mark.parametrize(
    ("attempt", "handler"),
    [
        ("sess.run(batch)", "except Exception as error:\n    coord.request_stop(error)"),
        ("sess.run(batch)", "except:\n    traceback.print_exc()"),
        ("sess.run(batch)", "except tf.errors.OutOfRangeError:\n    pass"),
        ("sess.run(tf.global_variables_initializer())", "except:\n    pass"),
        ("coord.join()", "except RuntimeError:\n    pass"),
    ],
)
def test_a_handler_that_hides_no_bad_record_is_no_obstacle(attempt, handler, tmp_path):
    source = f"{BATCHED}coord = tf.train.Coordinator()\ntry:\n    {attempt}\n{handler}\n"
    plan, _ = port_text(tmp_path, source)
    assert [pipeline.reason for pipeline in plan.pipelines] == [None]
