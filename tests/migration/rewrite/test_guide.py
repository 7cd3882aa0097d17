"""The manual, and the examples in forms.md, show what port really writes."""

import re
from pathlib import Path

import pytest

from migration.rewrite.analysis.vocabulary import METHODS, SIGNATURES
from tests.migration.rewrite.cases import SCRIPTS, port_in_place

GUIDE = Path(__file__).parents[3] / "docs" / "porting.md"
PAIR = re.compile(r"Before:\n\n```py\n(.*?)```\n\nAfter:\n\n```py\n(.*?)```", re.S)
PAGES = [GUIDE, SCRIPTS / "forms.md"]
PAIRS = [pair for page in PAGES for pair in PAIR.findall(page.read_text(encoding="utf-8"))]
HEADING = "import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"
ITERATOR = re.compile(
    r"\n+dataset = input_dataset\(\)\n.*make_one_shot_iterator\(dataset\)\n.*\.get_next\(\)\n\Z"
)


def ported(before, folder):
    (folder / "main.py").write_text(HEADING + before)
    plan = port_in_place(folder)
    assert [pipeline.reason for pipeline in plan.pipelines] == [None]
    lines = (folder / "main.py").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if line not in HEADING.splitlines(True)).lstrip("\n")
    return text if before == PAIRS[0][0] else ITERATOR.sub("\n", text)


@pytest.mark.parametrize("index", range(len(PAIRS)))
def test_after_is_the_port_of_before(index, tmp_path):
    before, after = PAIRS[index]
    assert ported(before, tmp_path) == after


def test_every_construct_is_in_the_guide():
    words = set(re.findall(r"\w+", GUIDE.with_name("constructs.md").read_text(encoding="utf-8")))
    assert len(PAIRS) > 10
    assert set(SIGNATURES) - set(METHODS) <= words
