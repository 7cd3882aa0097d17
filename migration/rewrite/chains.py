"""Writing a chain of dataset methods as short lines."""

import ast
import re
from typing import NamedTuple

from migration.rewrite.edits import code_of, indented, operand
from migration.rewrite.markers import TEMPORARY
from migration.rewrite.syntax import Node

DATASET = "__tf__.data.Dataset"
AUTOTUNE = "__tf__.data.AUTOTUNE"
_WIDTH = 76


class Choice(NamedTuple):
    """Steps that depend on a condition known only when the program runs."""

    condition: str
    then: "list[Step]"
    otherwise: "list[Step]"


Step = str | Choice


def when(flag: Node | None, default: bool, then: list[Step], otherwise: list[Step]) -> list[Step]:
    if flag is None or isinstance(flag, ast.Constant):
        return then if (default if flag is None else flag.value) else otherwise
    return [Choice(code_of(flag), then, otherwise)] if then else []


def negated(flag: Node | None, default: bool) -> str:
    if flag is None or isinstance(flag, ast.Constant):
        return str(not (default if flag is None else flag.value))
    return f"not {operand(flag)}"


def chain(name: str, start: str, steps: list[Step]) -> list[str]:
    """Statements that leave in `name` the result of calling `steps` on `start`."""
    lines = []
    pending = start
    for step in steps:
        too_long = isinstance(step, str) and _width(f"{name} = {pending}.{step}") > _WIDTH
        if pending != name and (isinstance(step, Choice) or too_long and not _is_name(pending)):
            lines.append(f"{name} = {pending}")
            pending = name
        if isinstance(step, Choice):
            lines += [f"if {step.condition}:", *indented(chain(name, name, step.then))]
            lines += ["else:", *indented(chain(name, name, step.otherwise))] * bool(step.otherwise)
        else:
            pending += f".{step}"
    return lines if pending == name else [*lines, f"{name} = {pending}"]


def unclashed(name: str, *code: str) -> str:
    """`name`, changed if `code` uses it, for a parameter of a function that holds that code."""
    while any(re.search(rf"(?<![\w.]){name}\b", text) for text in code):
        name += "_"
    return name


def _is_name(text: str) -> bool:
    return text.isidentifier()


def _width(line: str) -> int:
    return len(TEMPORARY.sub(r"\1", line).replace("__tf__", "tf"))
