"""One file under repair: what a rule reads, edits and reports to."""

import ast
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tf1_queues.findings import Finding, Severity
from tf1_queues.legacy import portable
from tf1_queues.legacy.python2.analysis.flow import Flow
from tf1_queues.legacy.python2.analysis.stars import star_names
from tf1_queues.legacy.python2.kept.strings import OldString
from tf1_queues.source.definitions import Definition
from tf1_queues.source.editor import Editor
from tf1_queues.source.file import SourceFile, line_of
from tf1_queues.source.header import Header, Helper
from tf1_queues.source.import_changes import ImportChanges
from tf1_queues.source.names import Names
from tf1_queues.source.parsing import future_features


@dataclass(frozen=True)
class Obstacle:
    """Something that keeps a program from working on current TensorFlow and Python."""

    finding: Finding
    covered_by_run: bool
    fixed_by_port: bool


@dataclass(frozen=True)
class Setting:
    """What the rules need to know beyond the file's text."""

    python2: bool
    # In memory nobody reads the result, so rules check at run time where on disk they reason.
    in_memory: bool = False
    role: Literal["script", "package member", "both"] = "script"
    own_methods: Container[str] = ()  # Names of methods that the program's classes define.
    search_path: tuple[Path, ...] = ()
    is_star_imported: bool = False  # Other files may rely on its imports.
    shared_names: Container[str] | None = None  # What other files use. None stands for any name.
    doubt: str = ""  # What suggests Python 2 in a program that runs as Python 3 for want of proof.
    tuple_parameters: Mapping[str, str] = field(default_factory=dict)  # As `Converted` has them.


class Repair:
    def __init__(self, file: SourceFile, setting: Setting) -> None:
        self.file, self.setting = file, setting
        self.futures = future_features(file.text)
        self.names = Names(file, star_names(file.path, setting.search_path))
        self.edits = Editor(file)
        self.header = Header(self.names, self.edits, self._name_of, in_memory=setting.in_memory)
        self.imports = ImportChanges(self.edits)
        self.flow = Flow(self.names, setting.shared_names)
        self.obstacles: list[Obstacle] = []

    def _name_of(self, helper: Definition) -> str:
        if self.setting.in_memory:
            return f"_{helper.name}"
        name = portable.name_of(helper)
        # Through a star import, a short name may hide another or be hidden.
        meets_stars = self.setting.is_star_imported or any(
            alias.name == "*" for alias in self.file.nodes(ast.alias)
        )
        is_short = len(name) <= 10 and not name.lower().startswith("old")
        return f"_{name}" if meets_stars and is_short else name

    @property
    def has_old_strings(self) -> bool:
        """Whether strings that count bytes may be about, by the rules applied so far."""
        return self.setting.in_memory or self.header.has(OldString)

    def fixed(self, node: ast.AST, code: str, message: str, fix: str) -> None:
        """Report what a rule has just edited."""
        finding = Finding("warning", code, message, fix, str(self.file.path), line_of(node))
        self.obstacles.append(Obstacle(finding, covered_by_run=True, fixed_by_port=True))

    def report(
        self,
        node: ast.AST,
        severity: Severity,
        code: str,
        message: str,
        fix: str,
        run: bool = False,
    ) -> None:
        """Report what no edit mends. `run` says that `tf1-queues run` copes with it."""
        finding = Finding(severity, code, message, fix, str(self.file.path), line_of(node))
        self.obstacles.append(Obstacle(finding, covered_by_run=run, fixed_by_port=False))

    def call_around(self, node: ast.expr, function: Helper) -> None:
        self.edits.wrap(node, f"{self.header.helper(function, node)}(", ")")

    def call_instead(self, call: ast.Call, function: Helper) -> None:
        self.edits.replace(call.func, self.header.helper(function, call))

    def result(self) -> tuple[str, list[int]]:
        for alias in self.header.superseded():
            self.imports.change(alias)
        self.imports.write()
        self.header.write()
        return self.edits.result()
