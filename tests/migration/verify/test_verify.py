import ast
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from typer.testing import CliRunner

import migration
from tests.migration.verify.forking import run_all
from tf1_queues import runtime
from tf1_queues.cli.commands import command_line

SCRIPTS = Path(__file__).with_name("tf1_scripts")
ONE_PIXEL = "/ 255 + [0, 1 / 255, 0] * tf.to_float(tf.equal(row[0], 57)), row[0]"
REPEATED = ".flat_map(lambda *e: tf.data.Dataset.from_tensors(e).repeat(1 + tf.to_int64(tf.equal(e[1], 9))))"  # noqa: E501
WRONG_PORTS = {
    "kept last batch": (", drop_remainder=True", "", "drop_remainder=True"),
    "wrong epochs": ("repeat(2)", "repeat(3)", "number of epochs"),
    "skipped record": (".repeat(2)", ".filter(lambda _, n: tf.not_equal(n, 9)).repeat(2)", "skips"),
    "repeated record": (".repeat(2)", REPEATED + ".repeat(2)", "repeats a record"),
    "shifted labels": ("255, row[0]", "255, (row[0] + 1) % 202", "labels are shifted"),
    "changed dtype": ("255, row[0]", "255, tf.to_int64(row[0])", "dtype int32"),
    "changed pixel": ("/ 255, row[0]", ONE_PIXEL, "values of output [0] changed"),
    "dropped shuffle": (".shuffle(130)", "", "dropped shuffle"),
    "weaker shuffle": ("shuffle(130)", "shuffle(8)", "weaker shuffle"),
    "header in first file only": (".skip(1))", ").skip(1)", "header"),
}
OTHERS = {
    "eager": ("two_eager.py", "", ""),
    "keras": ("two_keras.py", "", ""),
    "handles": ("two_handles.py", "", ""),
    "wrong second pipeline": ("two_eager.py", "values[40:]", "values[41:]"),
    "crash": ("two_eager.py", "values.txt", "missing.txt"),
}


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str
    folder: Path
    arguments: list[str]


def edited(folder, name, old, new):
    source = (SCRIPTS / name).read_text()
    assert old in source
    (folder / "new.py").write_text(source.replace(old, new))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cases = {}
    for case, (old, new, _) in {"right": ("", "", ""), **WRONG_PORTS}.items():
        folder = tmp_path_factory.mktemp("levels")
        shutil.copy(SCRIPTS / "levels_old.py", folder / "old.py")
        edited(folder, "levels_new.py", old, new)
        cases[case] = (str(folder), ["old.py", "new.py", "--wait", "0"])
    for case, edit in OTHERS.items():
        folder, elsewhere = tmp_path_factory.mktemp("two"), tmp_path_factory.mktemp("elsewhere")
        shutil.copy(SCRIPTS / "two_old.py", folder / "old.py")
        edited(folder, *edit)
        (folder / "values.txt").write_text(" ".join(map(str, range(52))))
        for path in (folder / "notes.txt", elsewhere / "result.txt"):
            path.write_text("mine")
        arguments = ["old.py", "new.py", "--wait", "0.2", "--", str(elsewhere / "result.txt")]
        cases[case] = (str(folder), arguments)
    folder = tmp_path_factory.mktemp("shadowed")
    (folder / "migration.py").write_text("OWN = 1\n")
    for side in ("old", "new"):
        source = (SCRIPTS / f"levels_{side}.py").read_text()
        (folder / f"{side}.py").write_text(f"from migration import OWN\n{source}")
    cases["own module"] = str(folder), cases["right"][1]
    for case in ("right", "crash"):
        folder, arguments = cases[case]
        cases[f"{case} as JSON"] = folder, ["--json", *arguments]
    outcomes = run_all(list(cases.values()), tmp_path_factory.mktemp("cases"))
    return {
        case: Result(*outcome, Path(folder), arguments)
        for (case, (folder, arguments)), outcome in zip(cases.items(), outcomes, strict=True)
    }


def test_a_right_port_passes(results):
    status, output, *_ = results["right"]
    assert status == 0, output
    assert "Verdict: equivalent" in output
    assert "All 404 records" in output
    assert "old.py:14" in output


def test_a_program_may_have_a_module_called_migration(results):
    assert results["own module"].status == 0, results["own module"]


@pytest.mark.parametrize("case", WRONG_PORTS)
def test_a_wrong_port_is_rejected(results, case):
    status, output, *_ = results[case]
    assert status == 1, output
    assert "Verdict: different" in output
    assert WRONG_PORTS[case][2] in output


@pytest.mark.parametrize("case", ["eager", "keras", "handles"])
def test_ports_made_by_hand_with_two_pipelines(results, case):
    status, output, *_ = results[case]
    assert status == 0, output
    assert output.count("Compared the pipelines") == 2


def test_a_pipeline_built_after_endless_training_is_checked(results):
    status, output, *_ = results["wrong second pipeline"]
    assert status == 1, output
    assert "the old program has 40 and the new program has 41" in output


def test_the_users_files_are_left_alone(results):
    assert sorted(path.name for path in results["right"].folder.iterdir()) == ["new.py", "old.py"]
    *_, folder, arguments = results["eager"]
    assert (folder / "notes.txt").read_text() == Path(arguments[-1]).read_text() == "mine"


def test_a_program_that_fails_is_quoted(results):
    status, _, output, *_ = results["crash"]
    assert status == 2
    assert "new.py failed before it read any input" in output
    assert "missing.txt" in output
    lines = (SCRIPTS / "two_eager.py").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "values.txt" in text)
    assert f"new.py:{line}: error: new.py failed" in output
    assert output.endswith("[program-failed]\n")


def test_the_report_as_json(results):
    report = json.loads(results["right as JSON"].stdout)
    findings = report.pop("findings")
    assert report == {"version": 1, "verdict": "equivalent", "exact": True}
    assert {tuple(each) for each in findings} == {
        ("severity", "code", "message", "fix", "file", "line")
    }
    assert ("paired", "old.py", 14) in [(e["code"], e["file"], e["line"]) for e in findings]


def test_json_has_no_verdict_if_nothing_could_be_compared(results):
    status, stdout, *_ = results["crash as JSON"]
    report = json.loads(stdout)
    assert (status, report["verdict"], report["exact"]) == (2, None, False)
    assert [each["code"] for each in report["findings"]] == ["program-failed"]


def test_progress_goes_to_stderr(results):
    _, stdout, stderr, *_ = results["right"]
    assert all(each in stderr for each in ("running new.py", "old.py as under", "comparing"))
    assert stdout.startswith("Verdict")


def test_the_help_says_that_both_programs_are_executed():
    result = CliRunner().invoke(command_line("migration.cli", ""), ["verify", "--help"])
    assert "Both programs are executed" in result.output


def test_the_reference_interpreter_needs_only_its_own_packages():
    package = Path(migration.__file__).parent
    for name in ("reference_child", "watch", "limiter", "surroundings", "../equivalence/replay"):
        tree = ast.parse((package / "verify" / f"{name}.py").read_text(), feature_version=(3, 6))
        modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import))
        modules |= {alias.name.partition(".")[0] for node in imports for alias in node.names}
        assert modules <= (sys.stdlib_module_names - {"__future__"}) | {"numpy", "tensorflow"}


def test_the_guard_runs_on_the_reference_interpreter():
    package = Path(runtime.__file__).parent
    for path in [
        package / "on_import.py",
        package / "sessions.py",
        *package.glob("protection/guard/*.py"),
    ]:
        tree = ast.parse(path.read_text(), feature_version=(3, 6))
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        assert {node.module.split(".")[0] for node in imports if not node.level} <= (
            sys.stdlib_module_names - {"__future__"}
        )


def test_the_reference_protocol(tmp_path):
    """Current TensorFlow stands in for 1.x, with real processes at both ends of the pipes."""
    source = (SCRIPTS / "levels_old.py").read_text()
    graph_mode = "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()"
    source = source.replace("import tensorflow as tf", graph_mode)
    (tmp_path / "old.py").write_text(
        "import os; assert 'TF2_BEHAVIOR' not in os.environ\n" + source
    )
    # In a real process, Keras is only half loaded when it has imported TensorFlow.
    (tmp_path / "new.py").write_text("import keras\n" + (SCRIPTS / "levels_new.py").read_text())
    command = [sys.executable, "-c", "from migration.cli import main; main()", "verify"]
    command += ["old.py", "new.py", "--wait", "0", "--reference-python", sys.executable]
    clean = {name: value for name, value in os.environ.items() if name != "TF2_BEHAVIOR"}
    done = subprocess.run(
        command, cwd=tmp_path, env=clean, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "old.py ran on TensorFlow" in done.stdout
    assert "All 404 records" in done.stdout
    assert "The first training step agrees" in done.stdout


@pytest.mark.parametrize("command", ["migration verify s.py s.py", "tf1_queues trace s.py"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_leaves_no_process_and_no_folder(tmp_path, command, number):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "s.py").write_text("import subprocess\nsubprocess.run(['setsid', 'sleep', '300'])")
    with subprocess.Popen(
        [sys.executable, "-m", *command.split()],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        started = []
        while not any(each.name() == "sleep" for each in started):
            assert process.poll() is None
            time.sleep(0.2)
            started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    assert process.returncode != 0
    assert not any(each.is_running() for each in started)
    assert list((tmp_path / "tmp").iterdir()) == []
