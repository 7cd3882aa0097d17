import pytest

from migration.modernize.modernizer import Modernizer
from tests.migration.modernize.porting import port, port_text, write

TF = "import tensorflow as tf\n"
V1 = "import tensorflow.compat.v1 as tf\n\ntf.disable_v2_behavior()\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# np.float xrange tf.pack\ntext = 'np.float'\n",
        "import numpy as np\ndef f(np):\n    return np.float\n",
        "import numpy as np\nnp.fromstring(s, sep=' ')\nnp.dtype('i').newbyteorder('>')\n",
        "import os\nfrom xml.etree import ElementTree as ET\nET.tostring(x)\nos.path.getsize(p)\n",
        "from six.moves import xrange\nimport six\nxrange(3), six.iteritems(d), 1 / 2, map(f, x)\n",
        "try:\n    from collections.abc import Set\n"
        "except ImportError:\n    from collections import Set\n",
        "import sys\nif sys.version_info[0] == 2:\n    import cPickle\n    text = unicode\n",
        "class Batches:\n    def next(self):\n        return 1\nBatches().next()\n",
        V1 + "tf.concat([a, b], 1), tf.split(x, 2, 1), tf.image.resize_images(x, [a, b], 1)\n",
        V1 + "tf.nn.sigmoid_cross_entropy_with_logits(labels, logits), tf.concat(3, 0)\n",
        V1 + "print(tf.__version__)\ntf.gfile.GFile(p).read().split()\n",
        "import tensorflow.compat.v1 as tf\ntf.disable_eager_execution()\ntf.Session()\n",
        TF + "with tf.GradientTape():\n    tf.image.resize(x, size)\n",
        TF + "tf.compat.v1.disable_eager_execution()\ntf.compat.v1.Session()\n",
        TF + "tf.profiler.experimental.stop()\n",
        "import keras\nkeras.layers.Dense(1)\n",
    ],
)
def test_these_do_not_change(tmp_path, text):
    assert port_text(tmp_path, text) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import tensorflow as tf", "import tensorflow.compat.v1 as tf"),
        (TF + "tf.compat.v1.Session()\n", V1 + "tf.compat.v1.Session()\n"),
        (
            "import os, tensorflow as T  # why\nT.pack(x)\n",
            "import os, tensorflow.compat.v1 as T  # why\n\nT.disable_v2_behavior()\nT.stack(x)\n",
        ),
        (
            "def f():\n\timport tensorflow as tf\n\treturn tf.mul(1, 2)\nf()\n",
            "def f():\n\timport tensorflow.compat.v1 as tf\n\ttf.disable_v2_behavior()\n"
            "\treturn tf.multiply(1, 2)\nf()\n",
        ),
        (
            "import tensorflow as tf; tf.Session()\n",
            "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior(); tf.Session()\n",
        ),
        (
            "from tensorflow import pack, train as t\npack([])\n",
            "from tensorflow.compat.v1 import stack as pack, train as t\n" + V1 + "pack([])\n",
        ),
        (
            "import tensorflow.compat.v1 as tf\ntf.Session()\n",
            V1 + "tf.Session()\n",
        ),
        (
            TF + "join = tf.concat\njoin((1),  # axis\n     (xs))\n",
            V1 + "join = tf.concat\njoin(axis=(1),  # axis\n     values=(xs))\n",
        ),
        (
            TF + "tf.image.resize_images(x, new_height=h, new_width=w)\n",
            V1 + "tf.image.resize_images(x, size=[h, w])\n",
        ),
        (
            V1 + "from tensorflow.contrib.layers import *\nflatten(x=len)\n",
            "import tensorflow.compat.v1 as tf\n\ntf.disable_v2_behavior()\n"
            "from tf_slim import flatten\nfrom tf1_compat import repair_slim\n\nrepair_slim()\n"
            "flatten(x=len)\n",
        ),
        (
            V1 + "tf.gfile.GFile(p).read().decode('utf-8')\n",
            V1 + "tf.gfile.GFile(p, 'rb').read().decode('utf-8')\n",
        ),
        (
            "d = 1\nf'''é\n {xrange(1)} {d.iteritems()}\n{long(1):{long}}''' f'{long}'\n",
            "d = 1\nf'''é\n {range(1)} {iter(d.items())}\n{int(1):{int}}''' f'{int}'\n",
        ),
        (
            TF + "tf.python.ops.array_ops.zeros(1)\n",
            "import tensorflow.compat.v1 as tf\nfrom tensorflow.python.ops import array_ops\n\n"
            "tf.disable_v2_behavior()\narray_ops.zeros(1)\n",
        ),
        (
            "import os\n" + V1 + "from keras.models import Model\n",
            'import os\nos.environ["TF_USE_LEGACY_KERAS"] = "1"'
            "  # For tf.layers, tf.nn.rnn_cell and tf.keras.\n"
            + V1
            + "from tf_keras.api._v1.keras.models import Model\n",
        ),
        (
            "import os\n" + V1 + "from keras.utils import np_utils\n"
            "from keras import backend as K\nimport keras.backend.tensorflow_backend as KTF\n",
            'import os\nos.environ["TF_USE_LEGACY_KERAS"] = "1"'
            "  # For tf.layers, tf.nn.rnn_cell and tf.keras.\n"
            + V1
            + "from tf_keras.api._v1.keras import utils as np_utils\n"
            "from tf_keras.api._v1.keras import backend as K\n"
            "from tf_keras.api._v1.keras import backend as KTF\n",
        ),
        (
            "from numpy import *\nx = NaN\nfloat = 1\n",
            "import numpy as np\nfrom numpy import *\nx = np.nan\nfloat = 1\n",
        ),
        (
            "import numpy\ndef f(int):\n    return 'é', numpy.int\n",
            "import builtins\nimport numpy\ndef f(int):\n    return 'é', builtins.int\n",
        ),
    ],
)
def test_other_spellings(tmp_path, before, after):
    assert port_text(tmp_path, before) == after


def test_line_ends_comments_and_untouched_lines_survive(tmp_path):
    before = (
        "#!/usr/bin/env python\r\n# coding: utf-8\r\nimport tensorflow as tf  # é\r\n\f\r\n"
        "def f(a):\r\n\tprint a ,  1  # kept \r\n\treturn  ( a,\n   1 )  \r\ntf.no_op()"
    )
    assert port_text(tmp_path, before) == (
        "#!/usr/bin/env python\r\n# coding: utf-8\r\nimport tensorflow.compat.v1 as tf  # é\r\n"
        "\r\ntf.disable_v2_behavior()\r\n\f\r\n"
        "def f(a):\r\n\tprint(a ,  1)  # kept \r\n\treturn  ( a,\n   1 )  \r\ntf.no_op()"
    )


def test_a_helper_never_takes_one_of_the_users_names(tmp_path):
    text = "import scipy.misc\ndef imread(path):\n    return scipy.misc.imread(path)\n"
    assert port_text(tmp_path, text) == (
        "from tf1_compat import imread as _imread\ndef imread(path):\n    return _imread(path)\n"
    )


def test_python2_spreads_through_a_program_and_no_further(tmp_path):
    files = {"a.py": "import b\nprint 1\n", "b.py": "n = 1 / 2\n", "other.py": "n = 1 / 2\n"}
    assert port(write(tmp_path, files))[1:] == ["n = 1 // 2\n", "n = 1 / 2\n"]


@pytest.mark.parametrize("python2", [None, True])
def test_a_file_ported_apart_from_its_program_is_not_converted_twice(tmp_path, python2):
    main, _ = write(tmp_path, {"a.py": "import b\nprint 1, 2\n", "b.py": "print 3\n"})
    (note,) = [n for n in Modernizer([main], python2).notes if n.code == "python2-left-out"]
    assert note.file.endswith("b.py")
    assert port([main], python2)[0].endswith("print(1, 2)\n")


@pytest.mark.parametrize("line", ["n = x / 2", "print(1, 2)"])
def test_a_module_that_run_reads_in_two_ways_stops_the_port(tmp_path, line):
    files = {"a.py": "import b\nprint 1\n", "b.py": f"\n{line}\n", "c.py": "import b\nb.f()\n"}
    paths = write(tmp_path, files)
    error, _ = Modernizer(paths).notes
    assert (error.severity, error.code, error.line) == ("error", "python2-shared", 2)
    assert {note.code for note in Modernizer(paths, python2=True).notes} == {"python2"}


def test_an_old_name_alone_makes_a_file_python2(tmp_path):
    (ported,) = port(write(tmp_path, {"a.py": "for i in xrange(7 / 2):\n    pass\n"}))
    assert "range(7 // 2)" in ported


def test_imports_beside_a_script_stay_and_those_in_a_package_become_relative(tmp_path):
    files = {
        "main.py": "import pkg.member, pkg.both\nprint 1\n",
        "pkg/__init__.py": "",
        "pkg/util.py": "",
        "pkg/member.py": "import util\n",
        "pkg/script.py": "import util\nprint 1\n",
        "pkg/both.py": "import util\nif __name__ == '__main__':\n    pass\n",
    }
    member, script, both = port(write(tmp_path, files))[3:]
    assert (member, script) == ("from . import util\n", "import util\nprint(1)\n")
    assert both.startswith("if __package__:\n    from . import util\nelse:")


def test_obstacles_have_their_line_and_say_what_covers_them(tmp_path):
    text = (
        TF + "import cv2\nprint 1\ntf.models.rnn\ntf.contrib.slim.conv2d\n"
        "tf.train.no_such_thing\ncv2.imshow\\\n('a', b)\ntf.concat(a, b), tf.pack\n"
        "from tensorflow.contrib import gan\ngan.train\n"
    )
    (path,) = write(tmp_path, {"old.py": text})
    found = [
        (each.finding.line, each.finding.code, each.covered_by_run, each.fixed_by_port)
        for each in Modernizer([path]).obstacles(path, text)
    ]
    assert found == [
        (1, "tensorflow-import", True, True),
        (3, "python2-syntax", True, True),
        (4, "unavailable", False, False),
        (5, "tensorflow-name", True, True),
        (6, "unavailable", False, False),
        (7, "no-display", True, False),
        (9, "tensorflow-name", True, True),
        (9, "old-arguments", True, False),
        (10, "unavailable", False, False),
    ]


@pytest.mark.parametrize(("text", "python2"), [("x = 1\ndef (:\n", None), ("\nprint 1\n", False)])
def test_a_file_that_does_not_parse_is_named(tmp_path, text, python2):
    (path,) = write(tmp_path, {"bad.py": text})
    with pytest.raises(SyntaxError) as caught:
        Modernizer([path], python2).make_parsable(path, text)
    assert (caught.value.filename, caught.value.lineno) == (str(path), 2)


def test_arguments_stay_aligned_with_a_bracket_that_moves(tmp_path):
    before = "tf.pack([1],\n        axis=tf.mul(0,\n                    2),\n\n        name='a')\n"
    after = "tf.stack([1],\n         axis=tf.multiply(0,\n                          2),\n\n"
    assert port_text(tmp_path, TF + before).endswith(after + "         name='a')\n")


def test_the_lines_of_a_string_are_not_aligned(tmp_path):
    rest = "        name='''a\n        b''')\n"
    assert port_text(tmp_path, f"{TF}tf.pack([1],\n{rest}").endswith(f"tf.stack([1],\n{rest}")


def test_an_import_that_is_needed_sooner_moves_up(tmp_path):
    text = port_text(tmp_path, f"{TF}import os\ntf.layers.dense(x, len(os.sep))\n")
    assert text.startswith("import os\nos.environ") and text.count("import os") == 1


def test_the_values_of_a_summary_are_not_taken_for_h5pys(tmp_path):
    text = port_text(tmp_path, f"{TF}import h5py\nsummary.value.add(tag='a')\nf['x'].value\n")
    assert "summary.value.add(" in text and "old_h5py_value(f['x'])" in text
