"""The statements that make one record's tensors, and so must move into a function."""

import ast
from collections.abc import Iterator

from migration.rewrite.analysis.bindings import (
    bindings_of,
    bound_name,
    flow_of,
    is_in_place,
    variable_of,
)
from migration.rewrite.analysis.calls import callees, callers, escapes
from migration.rewrite.analysis.dependencies import (
    assigned,
    calls_under,
    draws_of,
    inputs_of,
    is_draw,
    is_function,
    is_random,
)
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.analysis.vocabulary import constructs_of, effect_of
from migration.rewrite.markers import is_gather
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    LOOPS,
    Node,
    ancestors,
    block_of,
    holder_in,
    last_name,
    position,
    scope_of,
    self_of,
    statement_of,
    walk_scope,
    within,
)

# Blocks that only name or place ops, neither of which matters inside a dataset function.
_COSMETIC = {"name_scope", "variable_scope", "device", "op_scope", "variable_op_scope"}


class Region:
    """`inside` is what must move. `leaks` are reads of its variables by code that cannot."""

    def __init__(
        self, project: Project, gather: Node, elements: list[Node], *, open_all: bool = False
    ) -> None:
        self.project, self.gather, self.elements = project, gather, elements
        self.scope = scope_of(gather)
        self.candidates = statements_before(gather, None if open_all else elements)
        self.inside: list[Node] = []
        self.leaks: list[Node] = []
        self._followed: set[Node] = set()
        for element in elements:
            self._take(statement_of(element))
        for store in self._stored_by_callees(gather):
            self._follow(store)
        while self._take_one_more():
            pass
        self._take_what_only_it_needs()
        self.inside.sort(key=position)

    def holds(self, node: Node) -> bool:
        return within(node, self.gather) or holder_in(self.inside, node) is not None

    def code(self) -> list[Node]:
        """What runs in the function: not the datasets that its records come from."""
        starts = [statement_of(element) for element in self.elements]
        return [*(each for each in self.inside if each not in starts), self.gather.args[0]]

    def reads(self) -> list[Node]:
        return [read for part in self.code() for read in variable_reads(part)]

    def bindings(self, statement: Node) -> list[Node]:
        every = flow_of(self.scope).bindings.values()
        return [binding for each in every for binding in each if within(binding, statement)]

    def _take(self, statement: Node) -> None:
        if statement not in self.inside:
            self.inside.append(statement)
            for binding in self.bindings(statement):
                self._follow(binding)
            for store in self._stored_by_callees(statement):
                self._follow(store)

    def _stored_by_callees(self, statement: Node) -> Iterator[Node]:
        """Attributes and globals in which the functions that it calls leave a record's tensors."""
        calls = (
            []
            if statement in map(statement_of, self.elements)
            else calls_under(self.project, [statement])
        )
        for function in {
            f for call in calls for f in callees(self.project, call) if isinstance(f, FUNCTIONS)
        }:
            flow = flow_of(function)
            for name, stores in list(flow.bindings.items()):
                if "." in name or name in flow.outer_names or all(map(_changes_a_global, stores)):
                    for store in stores:
                        values = assigned(self.project, store)
                        if any(set(draws_of(self.project, v)) & set(self.elements) for v in values):
                            yield store

    def _follow(self, binding: Node) -> None:
        if binding in self._followed:
            return
        self._followed.add(binding)
        reads = list(reads_of(self.project, binding))
        if isinstance(binding, ast.Name) and is_in_place(binding):
            outer = (b for b in bindings_of(binding) if scope_of(b) is not scope_of(binding))
            for made in (each for each in outer if isinstance(scope_of(each), ast.Module)):
                reads += [read for read in reads_of(self.project, made) if read is not binding]
        for read in reads:
            is_shared = isinstance(binding, ast.Attribute) or scope_of(binding) is not self.scope
            self._take_reader(read, by_attribute=is_shared)

    def _take_reader(self, read: Node, *, by_attribute: bool) -> None:
        holder, function = holder_in(self.candidates, read), scope_of(read)
        if within(read, self.gather) or getattr(function, "name", "").startswith("__read_file_"):
            return  # A reader's function has been traced by the time its records exist.
        if holder is not None and not (by_attribute and isinstance(holder, FUNCTIONS)):
            self._take(holder)
        elif by_attribute and function is not self.scope and isinstance(function, FUNCTIONS):
            self._take_callers(function, read)
        else:
            self.leaks.append(read)

    def _take_callers(self, function: Node, read: Node) -> None:
        """A method that reads a per-record attribute stays put, but its calls move."""
        if function in self._followed:
            return
        self._followed.add(function)
        calls = callers(self.project, function)
        if not calls or escapes(self.project, function):
            self.leaks.append(read)
        for call in calls:
            self._take_reader(call, by_attribute=True)
        for stores in flow_of(function).bindings.values():
            for store in stores:
                if isinstance(store, ast.Attribute) and self_of(function):
                    self._follow(store)

    def _take_one_more(self) -> bool:
        waiting = [each for each in self.candidates if each not in self.inside]
        wanted = [each for each in waiting if self._overwrites_an_input(each, self.inside)]
        wanted = wanted or [h for n in self.outside_draws() if (h := holder_in(waiting, n))]
        wanted = wanted or [each for each in waiting if self._prints_in_turn(each)]
        for statement in wanted:
            self._take(statement)
        return bool(wanted)

    def _prints_in_turn(self, statement: Node) -> bool:
        """Whether it is a print that would otherwise come before one that has moved."""
        if not (isinstance(statement, ast.Expr) and _is_print(statement.value)):
            return False
        earlier = [each for each in self.code() if position(each) < position(statement)]
        is_plain = all(map(self._is_plain, calls_under(self.project, [statement])))
        return is_plain and any(map(_is_print, calls_under(self.project, earlier)))

    def _overwrites_an_input(self, statement: Node, moving: list[Node]) -> bool:
        """Whether code that moves below `statement` would see what it sets."""
        names = {variable_of(b, self.scope) or bound_name(b) for b in self.bindings(statement)}
        earlier = (each for each in moving if position(each) < position(statement))
        touched = (node for each in earlier for node in ast.walk(each))
        return any(variable_of(node, self.scope) in names for node in touched)

    def outside_draws(self) -> Iterator[Node]:
        """Where random tensors that the records use are built outside the region."""
        for read in self.reads():
            outside = [b for b in bindings_of(read) if not self.holds(b)]
            outside = [b for b in outside if isinstance(b, ast.Name | ast.Attribute | ast.arg)]
            is_self = self_of(self.scope) in outside
            yield from (b for b in outside if not is_self and _is_random_binding(self.project, b))
        under = set(calls_under(self.project, self.code()))
        for call in inputs_of(self.project, self.gather):
            if effect_of(self.project, call) == "random" and call not in under:
                yield call

    def _take_what_only_it_needs(self) -> None:
        """Constants that stand among the per-record statements stay among them."""
        first, last = max(map(position, self.elements)), max(map(position, self.inside))
        for statement in reversed(self.candidates):
            if statement in self.inside or not first < position(statement) < last:
                continue
            bindings = self.bindings(statement)
            reads = [read for binding in bindings for read in reads_of(self.project, binding)]
            outside = (each for each in self.candidates if each not in [*self.inside, statement])
            if (
                bindings
                and all(isinstance(b, (ast.Name, *FUNCTIONS)) for b in bindings)
                and all(self.holds(read) or within(read, statement) for read in reads)
                and (reads or not isinstance(self.scope, ast.Module))
                and not any(self._overwrites_an_input(each, [statement]) for each in outside)
                and all(map(self._is_plain, calls_under(self.project, [statement])))
                and not jumps_in(statement)
                and not any(draws_of(self.project, read) for read in variable_reads(statement))
            ):
                self.inside.append(statement)

    def _is_plain(self, call: Node) -> bool:
        project = self.project
        special = is_draw(project, call) or is_gather(call) or constructs_of(project, call)
        return not special and not effect_of(project, call)


def _is_print(node: Node) -> bool:
    return getattr(getattr(node, "func", None), "id", "") == "print"


def _changes_a_global(binding: Node) -> bool:
    made = bindings_of(binding) if is_in_place(binding) else ()
    return any(isinstance(scope_of(each), ast.Module) for each in made)


def jumps_in(statement: Node) -> list[Node]:
    """The parts of a statement that would mean something else inside a new function."""
    nodes = [statement, *([] if isinstance(statement, FUNCTIONS) else walk_scope(statement))]
    kinds = ast.Return | ast.Yield | ast.YieldFrom | ast.Await | ast.Global | ast.Nonlocal
    return [
        node
        for node in nodes
        if isinstance(node, kinds)
        or isinstance(node, ast.Break | ast.Continue)
        and not any(isinstance(a, LOOPS) and within(a, statement) for a in ancestors(node))
    ]


def _is_random_binding(project: Project, binding: Node) -> bool:
    values = [binding] if isinstance(binding, ast.arg) else assigned(project, binding)
    return any(is_random(project, value) and not is_function(project, value) for value in values)


def variable_reads(code: Node) -> list[Node]:
    """The reads, in `code`, of names and of attributes of `self`."""
    found: list[Node] = [n for n in ast.walk(code) if isinstance(n, ast.Name | ast.Attribute)]
    reads = (n for n in found if is_in_place(n) or getattr(n.parent, "target", None) is n)
    return sorted((read for read in reads if bindings_of(read)), key=position)


def statements_before(gather: Node, elements: list[Node] | None) -> list[Node]:
    """The statements that run before `gather` on every path to it, in order.

    A scope's `with` gives way to its body if it holds one of `elements`, or always for None.
    """
    found: list[Node] = []
    for above in ancestors(gather):
        if above is scope_of(gather):
            break
        if isinstance(above, ast.stmt):
            block = block_of(above)
            found = [*_opened(block[: block.index(above)], elements), *found]
    return found


def _opened(block: list[Node], elements: list[Node] | None) -> Iterator[Node]:
    for statement in block:
        if is_cosmetic(statement) and (
            elements is None or any(within(e, statement) for e in elements)
        ):
            yield from _opened(statement.body, elements)
        else:
            yield statement


def is_cosmetic(statement: Node) -> bool:
    return isinstance(statement, ast.With) and all(
        last_name(getattr(item.context_expr, "func", None)) in _COSMETIC for item in statement.items
    )
