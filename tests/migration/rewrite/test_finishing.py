"""The form of ported source: functions that return datasets, names, comments and speed."""

import gc
import re

import numpy as np
import pytest
import tensorflow as tf

from migration.rewrite.plan import make_plan
from tests.migration.modernize.porting import run_ported
from tests.migration.rewrite.cases import port_text

pytestmark = pytest.mark.filterwarnings("error:tf1-migrate could not tidy")

INPUTS = """
def inputs(path, size, seed=None):
  # Create a queue of file names.
  filename_queue = tf.train.string_input_producer([path, path], 1, seed=seed)
  # Make a reader.
  reader = tf.TextLineReader()

  _, line = reader.read(filename_queue)
  number = tf.string_to_number(line, name="number")  # Parse it.
  threads = 4
  return tf.train.shuffle_batch([number], size, 50, 10, num_threads=threads)
"""
SHUFFLED = """
def inputs(names):
    _, contents = tf.WholeFileReader().read(tf.train.string_input_producer(names))
    value = {}
    return tf.train.shuffle_batch([value], 2, 50, 10)
"""
HELPERS = '''
def read(filename_queue, scale):
    _, line = tf.TextLineReader().read(filename_queue)
    x, y = tf.decode_csv(line, [[0.0], [0]])
    return x * scale, y

def group(x, y, size, capacity, shuffle):
    """Makes batches.

    Args:
      x: A number.
      y: Its label.
      size: Of a batch.
      capacity: How many
        to mix.
    """
    if shuffle:
        xs, ys = tf.train.shuffle_batch([x, y], size, capacity, 1)
    else:
        xs, ys = tf.train.batch([x, y], size)
    return xs, tf.reshape(ys, [size])

def training(path):
    x, y = read(tf.train.string_input_producer([path], 1), 2.0)
    return group(x + 1.0, y, 2, 50, shuffle=True)

def testing(path):
    x, y = read(tf.train.string_input_producer([path], 1), 3.0)
    return group(x, y, 2, 50, shuffle=False)
'''
SOURCE = "    number = tf.train.range_input_producer(9, shuffle=False).dequeue()\n"


def ported(folder, source, **others):
    plan, text = port_text(folder, source, **others)
    assert plan.pipelines and not any(each.reason for each in plan.pipelines)
    return text


def steps(text):
    return re.findall(r"\.(shuffle|map|batch)\(", text)


def test_a_pipeline_is_a_function_that_an_eager_loop_can_read(tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n3\n")
    text = ported(tmp_path, INPUTS)
    assert (
        "def inputs(path, size, seed=None):\n  dataset = inputs_dataset(path, size, seed)" in text
    )
    dataset = run_ported(tmp_path, text)["inputs_dataset"](str(tmp_path / "a.txt"), 2)
    assert sorted(np.concatenate(list(dataset))) == [1, 1, 2, 2, 3, 3]


def test_nothing_of_the_queues_is_left_and_comments_stay_with_their_code(tmp_path):
    text = ported(tmp_path, INPUTS)
    assert not re.search(r"queue|threads|reader|is None|'", text)
    assert "  # Create a dataset of file names.\n  files = " in text
    assert '\n    number = tf.string_to_number(line, name="number")  # Parse it.\n' in text


def test_only_what_the_port_left_unused_is_removed(tmp_path):
    source = "import math, sys\nSHARED = 2\nOWN = 3\nSPARE = 4\ndef inputs():\n" + SOURCE
    source += "    asked = int(input())\n    room = OWN * 9\n"
    source += "    return tf.train.batch([number], 2, SHARED + asked, room)\n"
    text = ported(tmp_path, source, other="from main import SHARED\nprint(SHARED)\n")
    assert re.findall(r"(?m)^ *(\w+) = (?:\d|int)", text) == ["SHARED", "SPARE", "asked"]


def test_pipelines_in_lock_step_are_named_after_their_data(tmp_path):
    source = "def inputs(a, b):\n"
    for name, files in ("image", "a"), ("mask", "b"):
        source += f"    {name}_queue = tf.train.string_input_producer({files}, shuffle=False)\n"
        source += f"    _, {name} = tf.WholeFileReader().read({name}_queue)\n"
    text = ported(
        tmp_path, source + "    return tf.train.batch([tf.image.decode_png(image), mask], 2)\n"
    )
    assert "masks = mask_files.map(" in text and "zip((images, masks))" in text
    assert not re.search(r"_\d|queue", text)


def test_the_columns_of_a_row_become_parameters(tmp_path):
    source = "def inputs(images, labels):\n"
    source += "    input_queue = tf.train.slice_input_producer([images, labels])\n"
    source += "    label = input_queue[1]\n"
    source += "    return tf.train.batch([tf.read_file(input_queue[0]), label], 2)\n"
    assert "(image_path, label):\n        return tf.read_file(image_path), label" in ported(
        tmp_path, source
    )


@pytest.mark.parametrize(
    ("value", "order"),
    [
        ("tf.image.random_flip_left_right(tf.image.decode_png(contents))", "shuffle map"),
        ("tf.image.random_flip_left_right(tf.image.decode_png(contents), seed=1)", "map shuffle"),
        ("tf.py_func(len, [contents], tf.int64)", "map shuffle"),
    ],
)
def test_the_shuffle_comes_first_unless_the_order_of_decoding_counts(tmp_path, value, order):
    assert steps(ported(tmp_path, SHUFFLED.format(value)))[1:] == [*order.split(), "batch"]


def test_a_pipeline_that_runs_through_helpers_is_brought_together(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("1,0\n2,1\n")
    text = ported(tmp_path, HELPERS)
    assert "def read(line, scale):" in text and "def group(dataset, size):" in text
    assert 'dataset: A tf.data.Dataset of (x, y).\n      size: Of a batch.\n    "' in text
    assert steps(text) == ["shuffle", "map", "batch", "map", "batch"]
    module = run_ported(tmp_path, text)
    for name, expected in ("training_dataset", [3, 5]), ("testing_dataset", [3, 6]):
        ((xs, _),) = module[name](str(path))
        assert sorted(xs.numpy()) == expected


@pytest.mark.parametrize(
    "between",
    ["names.append('b')", "size = change(names)", "names = ['b']\n    size = len(names)"],
)
def test_a_step_does_not_move_past_code_that_could_change_it(tmp_path, between):
    source = "def change(names):\n    names[0] = 'b'\n    return 2\n"
    source += "def inputs(names, size):\n"
    source += "    name = tf.train.string_input_producer(names, shuffle=False).dequeue()\n"
    source += f"    {between}\n    return tf.train.batch([name], size), size, names\n"
    text = ported(tmp_path, source + "inputs(['a'], 2)\n")
    old = text[text.index("def inputs(") :]
    assert old.index("from_tensor_slices(names)") < old.index(f"\n    {between}")


@pytest.mark.parametrize(
    ("head", "value", "tail"),
    [
        ("if flag:\n        scale = 2", "number * scale if flag else number", "pass"),
        ("scale = 2", "tf.py_func(lambda n: n * scale, [number], tf.int32)", "scale = 3"),
        ("scale = 2", "number * scale", "print(locals())"),
    ],
    ids=["may be unset", "is read late", "is looked up"],
)
def test_a_pipeline_stays_where_a_variable_cannot_be_passed(tmp_path, head, value, tail):
    source = f"def inputs(flag):\n    {head}\n    flag, shown = flag, flag and scale\n{SOURCE}"
    source += f"    batch = tf.train.batch([tf.identity({value})], 2)\n    {tail}\n"
    assert "_dataset(" not in ported(tmp_path, source + "    return batch, shown, flag\n")


def test_a_pipeline_does_not_leave_the_class_whose_private_names_it_uses(tmp_path):
    source = "class Input:\n  __SIZE = 2\n  @classmethod\n  def make(cls):\n" + SOURCE
    assert "_dataset(" not in ported(
        tmp_path, source + "    return tf.train.batch([number], cls.__SIZE)\n"
    )


@pytest.mark.parametrize("odd", ["", "é", "a\0b", b"bytes"])
def test_a_long_list_of_names_arrives_unchanged(tmp_path, odd):
    source = "def inputs(names):\n    queue = tf.train.string_input_producer(names, 1, False)\n"
    text = ported(tmp_path, source + "    return tf.train.batch([queue.dequeue()], len(names))\n")
    make, names = run_ported(tmp_path, text)["inputs_dataset"], [odd, *map(str, range(10000)), odd]
    assert list(next(iter(make(names))).numpy()) == list(map(tf.compat.as_bytes, names))
    with pytest.raises(ValueError, match="no input files"):
        make([])


def test_a_subclass_does_not_override_the_dataset_of_its_base(tmp_path):
    method = "  def batch(self):\n" + SOURCE + "    return tf.train.batch([number], 2)\n"
    text = ported(tmp_path, f"class Plain:\n{method}class Noisy(Plain):\n{method}")
    assert re.findall(r"def (\w+_dataset)", text) == ["plain_batch_dataset", "noisy_batch_dataset"]


def test_arrays_are_stored_in_the_graph_once(tmp_path):
    source = (
        "def inputs(x, y):\n    return tf.train.batch(tf.train.slice_input_producer([x, y]), 2)\n"
    )
    inputs = run_ported(tmp_path, ported(tmp_path, source))["inputs"]
    data = np.random.default_rng(0).random((1000, 125))
    with tf.Graph().as_default() as graph:
        inputs(data, list(range(1001)))
    assert data.nbytes < graph.as_graph_def().ByteSize() < 1.1 * data.nbytes


def test_fast_decodes_by_the_batch_what_can_be_traced_again(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("1,0\n2,1\n")
    source = "import tensorflow as tf\n" + HELPERS + "def noisy():\n" + SOURCE
    source += "    print(number.shape)\n    return tf.train.batch([number + 1], 2)\n"
    (tmp_path / "main.py").write_text(source)
    text = make_plan([tmp_path], fast=True).changed[tmp_path / "main.py"].decode()
    assert text.count("migration.map_and_batch(") == 2 and steps(text) == [
        "shuffle",
        "map",
        "batch",
    ]
    ((xs, _),) = run_ported(tmp_path, text)["training_dataset"](str(path))
    assert sorted(xs.numpy()) == [3, 5]


def test_a_setting_between_the_steps_does_not_keep_them_in_place(tmp_path):
    source = "def train():\n" + SOURCE + "    number = tf.py_func(abs, [number], tf.int32)\n"
    source += "    shape = [2, 1]\n    batch = tf.train.batch([number], 2, shapes=[[]])\n"
    source += "    rows = tf.reshape(batch, shape)\n"
    source += "    ready = tf.contrib.slim.prefetch_queue.prefetch_queue([rows])\n"
    text = ported(tmp_path, source + "    return ready.dequeue(), shape\n")
    assert "def input_dataset(shape):" in text and "def prepare_batch(batch):" in text


def test_a_setting_stays_if_another_file_may_list_it(tmp_path):
    source = "KEPT = 8\ndef inputs():\n" + SOURCE
    source += "    return tf.train.shuffle_batch([number], 2, 9, KEPT)\n"
    assert "KEPT = 8" in ported(tmp_path, source, other="import main\nprint(vars(main))\n")


def test_the_import_of_a_queue_function_goes_with_its_call(tmp_path):
    source = "from tensorflow.contrib.training import bucket\ndef inputs():\n" + SOURCE
    text = ported(tmp_path, source + "    return bucket([number], number % 2, 2, 2)\n")
    assert "import bucket" not in text


def test_a_py_func_outlives_the_trace_that_drops_unused_ops(tmp_path):
    source = "def checked(x):\n    tf.assert_negative(x)\n    return x\ndef inputs():\n" + SOURCE
    source += "    twice = tf.py_func(lambda n: n + n, [checked(number)], tf.int32)\n"
    text = ported(tmp_path, source + "    return tf.train.batch([twice], 2, shapes=[[]])\n")
    dataset = run_ported(tmp_path, text)["inputs_dataset"]()
    gc.collect()
    assert "only_what_is_used(" in text and next(iter(dataset)).numpy().tolist() == [0, 2]
