"""Which of the project's functions a call runs, and which calls run a function."""

import ast
from collections.abc import Iterable

from migration.rewrite.analysis.members import classes_of, members_of
from migration.rewrite.analysis.memory import remembered
from migration.rewrite.analysis.uses import destinations, reads_of
from migration.rewrite.analysis.values import origins
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    Node,
    decorated,
    default_of,
    has_stars,
    last_name,
    self_of,
)


@remembered
def callees(project: Project, call: Node) -> Iterable[Node]:
    for origin in origins(project, call.func):
        if isinstance(origin, (*FUNCTIONS, ast.Lambda)):
            yield origin
        elif classes_of(project, origin):
            special = "__init__" if isinstance(origin, ast.ClassDef) else "__call__"
            yield from (m for m in members_of(project, origin, special) if isinstance(m, FUNCTIONS))


@remembered
def _mentions(project: Project, function: Node) -> Iterable[Node]:
    """The places where a function ends up: called, or handed to something unknown."""
    if isinstance(function, ast.Lambda):
        return destinations(project, function)
    reads = list(reads_of(project, function))
    if function.name == "__init__" and self_of(function):
        classes = classes_of(project, self_of(function))
        named = (
            end
            for cls in classes
            for read in reads_of(project, cls)
            for end in destinations(project, read)
        )
        reads += [
            end for end in named if is_called(end) and function in callees(project, end.parent)
        ]
    return [end for read in reads for end in destinations(project, read)]


def is_called(node: Node) -> bool:
    return getattr(node.parent, "func", None) is node


def callers(project: Project, function: Node) -> list[Node]:
    return [end.parent for end in _mentions(project, function) if is_called(end)]


def escapes(project: Project, function: Node) -> list[Node]:
    """The places from which `function` may be called in ways that cannot be seen."""
    harmless = ("staticmethod", "classmethod")
    marks = [m for m in getattr(function, "decorator_list", []) if last_name(m) not in harmless]
    if getattr(function, "name", "") == "__call__":
        marks.append(function)
    return [*marks, *(end for end in _mentions(project, function) if not is_called(end))]


def bind(project: Project, call: Node, function: Node) -> dict[Node, Node]:
    """Map each parameter of `function` to the argument that `call` gives it, if it can be told."""
    positional = [*function.args.posonlyargs, *function.args.args]
    if self_of(function) is not None and not _passes_self(project, call, function):
        positional = positional[1:]
    bound = {}
    for parameter, argument in zip(positional, call.args, strict=False):
        if isinstance(argument, ast.Starred):
            break
        bound[parameter] = argument
    by_name = {parameter.arg: parameter for parameter in positional + function.args.kwonlyargs}
    bound.update({by_name[k.arg]: k.value for k in call.keywords if k.arg in by_name})
    return bound


def _passes_self(project: Project, call: Node, method: Node) -> bool:
    if not isinstance(call.func, ast.Attribute) or call.func.attr != method.name:
        return False
    on_class = any(isinstance(each, ast.ClassDef) for each in origins(project, call.func.value))
    return on_class and not decorated(method, "classmethod")


def arguments_in(project: Project, call: Node, parameter: Node) -> list[Node]:
    """What `call` may give `parameter`: all its arguments, where stars hide which."""
    signature = parameter.parent
    argument = bind(project, call, signature.parent).get(parameter)
    if argument is not None:
        return [argument]
    if parameter in (signature.vararg, signature.kwarg) or has_stars(call):
        taken = bind(project, call, signature.parent).values()
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        return [each for each in given if each not in taken]
    default = default_of(parameter)
    return [default] if default is not None else []


@remembered
def arguments_for(project: Project, parameter: Node) -> Iterable[Node]:
    """What any call gives `parameter`."""
    function = parameter.parent.parent
    return [
        each for c in callers(project, function) for each in arguments_in(project, c, parameter)
    ]
