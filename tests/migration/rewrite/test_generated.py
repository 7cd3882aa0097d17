"""Generated programs print the same as they are, ported, and under `tf1-migrate run`.

`make fuzz` runs many more, from another seed.
"""

import os
import shutil

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.migration.rewrite.cases import SCRIPTS, port_in_place
from tests.migration.rewrite.fed_programs import fed_programs
from tests.migration.rewrite.grouped_programs import grouped_programs
from tests.migration.rewrite.programs import programs
from tests.migration.rewrite.running import STARTED, run_scripts

SEED = int(os.environ.get("PROGRAMS_SEED", "0"))
COUNT = int(os.environ.get("PROGRAMS", "12"))
AT_A_TIME = 50
KINDS = [programs, programs, fed_programs, grouped_programs]


def generate():
    found = {}

    @seed(SEED)
    @settings(
        max_examples=8 * COUNT,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.sampled_from(KINDS).flatmap(lambda make: make()))
    def collect(files):
        found[str(files)] = files

    collect()
    # Hypothesis follows an example with close variants of it.
    return list(found.values())[:: len(found) // COUNT][:COUNT]


def lay_out(files, folder):
    folder.mkdir(parents=True)
    shutil.copy(SCRIPTS / "generated_support.py", folder)
    if "generated_resuming" in files["main.py"]:  # Its mere presence changes the port.
        shutil.copy(SCRIPTS / "generated_resuming.py", folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / "main.py"


def try_programs(numbered, folder):
    """Yield, for each program, the reasons why it was not ported and what went wrong."""
    old, new, served = (
        [lay_out(files, folder / str(number) / side) for number, files in numbered]
        for side in ("old", "new", "served")
    )
    plans = [port_in_place(script.parent) for script in new]
    reasons = [[each.reason for each in plan.pipelines if each.reason] for plan in plans]
    ported = [script for script, left in zip(new, reasons, strict=True) if not left]
    legacy = [script for script in old if "import tensorflow as tf" in script.read_text()]
    plain = [script for script in old if script not in legacy]
    printed = run_scripts([*plain, *ported], served=served, legacy=legacy)
    for index, plan in enumerate(plans):
        expected = printed[old[index]].replace(STARTED, "")
        results = {old[index]: "fresh draws" in expected and not plan.bugs}
        results[new[index]] = printed.get(new[index], expected) == expected
        results[served[index]] = printed[served[index]].replace(STARTED, "") == expected
        yield reasons[index], [str(script) for script, is_right in results.items() if not is_right]


def test_generated_programs(tmp_path):
    numbered, left, wrong = list(enumerate(generate())), [], []
    for start in range(0, COUNT, AT_A_TIME):
        for reasons, faults in try_programs(numbered[start : start + AT_A_TIME], tmp_path):
            left += reasons[:1]
            wrong += faults
        done = min(start + AT_A_TIME, COUNT)
        print(f"{done} programs from seed {SEED}: {len(left)} left, wrong: {wrong}", flush=True)
    print(*sorted(set(left)), sep="\n")
    assert len(numbered) == COUNT and not wrong
    assert len(left) <= 0.15 * COUNT, left
