"""The pages on modernizing, old Python and old libraries say what the code does."""

import pkgutil
import re
from pathlib import Path

import pytest

from migration.modernize import rules as port_rules
from tests.migration.modernize.porting import port, write
from tf1_queues.legacy.libraries import REMOVED, REMOVED_METHODS
from tf1_queues.legacy.python2 import rules as shared_rules
from tf1_queues.legacy.python2.rules.builtin_names import OLD_BUILTINS
from tf1_queues.legacy.python2.rules.standard_library import MOVED_MODULES

DOCS = Path(__file__).parents[3] / "docs"


def pages(*names):
    return "".join((DOCS / f"{name}.md").read_text(encoding="utf-8") for name in names)


GUIDE = pages("modernizing")
ROWS = re.findall(r"(?m)^\| `(\w+)` \| (?:`(.*?)` )?\| `(.*?)` \|", GUIDE)
RULES = (Path(__file__).with_name("tf1_scripts") / "rules.md").read_text(encoding="utf-8")
PYTHON2_PART = RULES[RULES.index("## Python 2 programs") :]
EXAMPLES = re.findall(r"(?s)### `(\w+)`\n[^#]*?```diff\n(.*?)```", RULES)


def side(diff, sign):
    return [line[1:] for line in diff.splitlines() if line[:1] in (sign, " ")]


def code_lines(text):
    return [line for line in text.splitlines() if line.strip() and not line.startswith("# Ported")]


@pytest.mark.parametrize(("rule", "diff"), EXAMPLES, ids=[rule for rule, _ in EXAMPLES])
def test_each_example_is_what_port_writes(tmp_path, rule, diff):
    before = "\n".join(side(diff, "-")) + "\n"
    files = {
        "pkg/old.py": before,
        "pkg/__init__.py": "",
        "pkg/util.py": "",
        "a.py": "import pkg.old",
    }
    if rule != "relative_imports":
        files = {"old.py": before}
    after = port(write(tmp_path, files), python2=diff in PYTHON2_PART or None)[0]
    assert code_lines(after) == [line for line in side(diff, "+") if line.strip()]


def test_the_manual_quotes_those_examples():
    diffs = dict(EXAMPLES)
    assert {rule for rule, *_ in ROWS} == set(diffs)
    for rule, before, after in ROWS:
        assert before in "\n".join(side(diffs[rule], "-")), rule
        assert after in "\n".join(side(diffs[rule], "+")), rule


def test_every_rule_is_documented():
    modules = pkgutil.iter_modules([*port_rules.__path__, *shared_rules.__path__])
    assert [module.name for module in modules if f"`{module.name}`" not in GUIDE] == []


def test_every_restored_name_is_listed():
    words = set(re.findall(r"\w+", pages("old-python", "old-libraries")))
    names = {old.rpartition(".")[2] for old in REMOVED if old.rpartition(".")[0] != "scipy"}
    assert {*names, *REMOVED_METHODS, *OLD_BUILTINS, *MOVED_MODULES} - words == set()
