"""Several per-record variables, packed as one element of a dataset and unpacked again."""

from migration.rewrite.analysis.structure import structure_of
from migration.rewrite.edits import argument, code_of
from migration.rewrite.markers import element, gather
from migration.rewrite.project import Declined, Project
from migration.rewrite.syntax import Node


def pack(project: Project, dataset: str, values: list[Node]) -> str:
    """The statement that gathers `values` into `dataset`."""
    parts = []
    for value in values:
        kind = structure_of(project, value).kind
        if kind == "object":
            raise Declined(value, f"{code_of(value)} is an object, which a dataset cannot carry")
        # A list inside an element would be stacked into one tensor.
        is_nested_list = kind == "list" and len(values) > 1
        parts.append(f"tuple({code_of(value)})" if is_nested_list else argument(value))
    text = parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
    return f"{dataset} = {gather(text)}"


def unpack(project: Project, dataset: str, names: list[str], first: Node) -> str:
    """The statement that draws `names` from `dataset`. `first` is the first value packed."""
    if len(names) > 1:
        return f"{', '.join(names)} = {element(dataset, 'tuple', length=len(names))}"
    return f"{names[0]} = {drawn_like(project, dataset, first)}"


def drawn_like(project: Project, dataset: str, value: Node) -> str:
    kind, length = structure_of(project, value)
    if kind in ("list", "tuple"):
        return element(dataset, kind, length=length)
    return element(dataset, "one", kind=kind)
