"""Runs the rules over the files of one port."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from migration.modernize import rules
from migration.modernize.alignment import realigned
from migration.modernize.helper_module.contents import extended, module_with
from migration.modernize.helper_module.placement import Placement, read_helper_module
from migration.modernize.programs import Programs
from migration.modernize.requirements import imported_packages
from migration.modernize.rules import (
    changed_calls,
    dataset_idioms,
    removed_methods,
    removed_names,
    small_integers,
    version1_behaviour,
    windows,
)
from migration.modernize.start_up import StartUp
from migration.modernize.tensorflow_file import TensorFlowFile
from migration.modernize.version2 import is_version2
from tf1_queues.findings import Finding
from tf1_queues.legacy.portable import name_of
from tf1_queues.legacy.python2.all_rules import apply_rules, load_rules
from tf1_queues.legacy.python2.dialect import PORTED_MARK, convert_syntax, parse_either
from tf1_queues.legacy.python2.repair import Obstacle, Repair, Setting
from tf1_queues.source.definitions import Definition
from tf1_queues.source.file import SourceFile
from tf1_queues.source.parsing import parse

# The import comes last, since it adds what the others turned out to need.
TENSORFLOW_RULES = load_rules(
    rules,
    "gfile_mode flags version_checks tensorflow_names old_arguments reverse_flags "
    "old_results patches version1_behaviour tensorflow_import",
)


class Modernizer:
    """Updates decoded texts. Their line ends are kept, and only ASCII is added."""

    def __init__(
        self, paths: Iterable[Path], python2: bool | None = None, neighbours: Iterable[Path] = ()
    ) -> None:
        self._programs = Programs(paths, python2, neighbours)
        self._start_up = StartUp(self._programs)
        self._helpers: dict[Path, dict[Definition, str]] = {}
        self._forced = python2
        # `modernize` usually follows `obstacles` on the same text, and can use its work.
        self._last: Repair | None = None
        self.notes: list[Finding] = self._programs.notes()

    def make_parsable(self, path: Path, text: str) -> str:
        """Python 3 syntax on the same lines. Raises SyntaxError for what is neither Python."""
        if self._programs.is_python2(path):
            return convert_syntax(text, path).text
        if self._forced is False:
            parse(text, path)
        elif not self._programs.text(path):
            parse_either(text, path)
        return text

    def modernize(self, path: Path, text: str) -> str:
        """Write every fix into a text that has been through `make_parsable`. `link` follows."""
        repair, self._last = self._last, None
        if repair is None or (repair.file.path, repair.file.text) != (path, text):
            repair = self._repair(path, text)
        is_changed = repair.obstacles or text != self._programs.text(path)
        if repair.setting.python2 and is_changed and self._programs.stays_python2(path):
            repair.edits.insert_lines(repair.header.first_code_line(), [PORTED_MARK], rank=-9)
        self._helpers[path] = repair.header.helpers
        return realigned(repair.file, *repair.result())

    def link(self, texts: Mapping[Path, str], root: Path) -> dict[Path, str]:
        """The modernized texts with their imports of helpers, and the modules that hold those.

        A new module goes into `root`, or below it.
        """
        needy = [path for path in texts if self._helpers.get(path)]
        placement = Placement(needy, root, self._programs, self._start_up)
        linked = dict(texts)
        wanted: dict[Path, list[Definition]] = defaultdict(list)
        for path in needy:
            repair, helpers = (
                Repair(SourceFile(path, texts[path]), Setting(False)),
                self._helpers[path],
            )
            placement.write_import(repair, {name_of(each): own for each, own in helpers.items()})
            linked[path] = repair.result()[0]
            wanted[placement.modules[path]] += helpers
        for module, helpers_used in wanted.items():
            old, new = read_helper_module(module), module_with(helpers_used)
            if (text := extended(old, new) if old else new) != old:
                linked[module] = text
        return linked

    def obstacles(self, path: Path, text: str) -> list[Obstacle]:
        """What keeps the original text from running, queues aside, in the order of its lines."""
        self._last = self._repair(path, self.make_parsable(path, text))
        found = list(self._last.obstacles)
        if self._programs.is_python2(path):
            for line, form in convert_syntax(text, path).changes:
                message, fix = f"Python 2 syntax: {form}", "write it as Python 3"
                finding = Finding("warning", "python2-syntax", message, fix, str(path), line)
                found.append(Obstacle(finding, covered_by_run=True, fixed_by_port=True))
        return sorted(dict.fromkeys(found), key=lambda obstacle: obstacle.finding.line or 0)

    def _repair(self, path: Path, text: str) -> Repair:
        repair = Repair(SourceFile(path, text), self._programs.setting(path))
        apply_rules(repair)
        program = self._programs.program_texts(path)
        libraries = imported_packages([text, *program])
        removed_names.apply(repair)
        removed_methods.apply(repair, libraries)
        windows.apply(repair)
        dataset_idioms.apply(repair)
        file = TensorFlowFile(repair, self._start_up)
        file.original, file.program = self._programs.text(path), program
        file.loaded = [*map(self._programs.text, self._start_up.loaded_by(file.path))]
        # TensorFlow 2 code was written for libraries that had already changed.
        if not is_version2(self._programs.text(path), file.references, program):
            changed_calls.apply(repair, libraries)
            small_integers.apply(file)
        if file.aliases or file.references:
            self._repair_tensorflow(file)
        elif any("tensorflow" in each for each in file.loaded):
            version1_behaviour.apply(file)
        return repair

    def _repair_tensorflow(self, file: TensorFlowFile) -> None:
        # Judged on the original texts, since a ported pipeline has some of the same signs.
        path, program = file.path, file.program
        if not any("tensorflow" in text for text in (file.repair.file.text, *program)):
            return  # Keras alone.
        if not is_version2(self._programs.text(path), file.references, program):
            for rule in TENSORFLOW_RULES:
                rule.apply(file)
            file.write_imports()
        elif file.aliases:
            file.is_version2 = True
            if "disable_eager_execution(" in file.original:  # It may load modules that are not.
                version1_behaviour.apply(file)
            message = "this reads as TensorFlow 2 code, so its import is left as it is"
            fix = "if it is TensorFlow 1 code, import tensorflow.compat.v1 and port again"
            file.repair.report(file.aliases[0], "note", "tensorflow-2", message, fix)
