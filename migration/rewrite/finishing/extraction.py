"""Moves the statements that build a dataset into a function that returns it."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import mode

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place
from migration.rewrite.analysis.dependencies import calls_under
from migration.rewrite.analysis.values import reads_of
from migration.rewrite.finishing.motion import can_swap, footprint, is_free
from migration.rewrite.finishing.moved_text import cut, is_blank, text_at
from migration.rewrite.finishing.review import (
    ITERATORS,
    SOURCES,
    Changes,
    Review,
    mentions,
    preceding,
    sees_its_variables,
)
from migration.rewrite.region import jumps_in
from migration.rewrite.statements import heading_line
from migration.rewrite.subjects import subjects_of
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import (
    SourceFile,
    cached_per_node,
    file_of,
    indent_of,
    last_line,
    parent,
    position,
)
from tf1_queues.source.notebooks import holds_a_magic
from tf1_queues.source.snippets import code_of
from tf1_queues.source.splicing import Edit, inserting

# Functions whose names say nothing about their data.
_GENERAL = re.compile(
    r"main|run|build|call|setup|.*(?<!_)(train|test|eval\w*)|_.*_|.*(model|graph)"
)
_ENDING = re.compile(r"(^|_|(?=[A-Z]))(?i:pipeline|fn|queues?|producer|op|data_?set|data)$")
_CALL_PYTHON = ("from_generator", "from_feeds", "shared_generator")
_TAKERS = {*ITERATORS, "next_on_demand"}


def extract_datasets(review: Review, file: SourceFile) -> Changes:
    for use in _finished_datasets(review, file):
        scope = syntax.scope_of(use)
        if isinstance(scope, ast.FunctionDef | ast.Module) and not sees_its_variables(scope):
            moving = _Slice(review, use)
            can_move = moving.is_a_pipeline() and not moving.needs_its_class()
            if can_move and (parameters := moving.parameters()) is not None:
                yield _extracted(review, moving, parameters)


def _finished_datasets(review: Review, file: SourceFile) -> Iterator[ast.Name]:
    """Where a dataset is given to an iterator, or in batches to one of the program's functions."""
    for call in file.calls:
        statement = syntax.statement_of(call)
        if syntax.right_side(statement) is not call or not syntax.owns_its_lines(statement):
            continue
        for name in (each for each in syntax.all_arguments(call) if isinstance(each, ast.Name)):
            if syntax.called_name(call) in _TAKERS and review.is_new(statement):
                yield from [name] * (name is call.args[0])
            elif review.role(name) == "dataset" and not review.stage(statement):
                last = [review.stage(syntax.statement_of(each)) for each in bindings_of(name)]
                if last and all(each and each.method == "prefetch" for each in last):
                    yield name


class _Slice:
    """The statements above `use` that serve only to build its dataset, and can move down to it."""

    def __init__(self, review: Review, use: ast.Name) -> None:
        self.review, self.project, self.use = review, review.project, use
        self.anchor, self.scope = syntax.statement_of(use), syntax.scope_of(use)
        self.statements: list[ast.stmt] = []
        self._needed: set[ast.AST] = set(bindings_of(use))
        staying: list[ast.stmt] = []
        for statement in self._above():
            # Above the dataset's first step, only the code that leads straight to it is taken.
            is_lead_in = not any(map(self._is_generated, self._needed))
            if is_lead_in and isinstance(self.scope, ast.Module) and not review.is_new(statement):
                break
            is_wanted = self._is_needed(statement) or self._is_a_check(statement)
            if is_wanted and self._is_private(statement):
                if not all(can_swap(self.project, statement, other) for other in staying):
                    break
                self._take(statement)
            elif is_lead_in:
                break
            else:
                staying.append(statement)
        while self.statements and self._is_a_report(self.statements[0]):
            del self.statements[0]

    def _above(self) -> Iterator[ast.stmt]:
        """The earlier statements of the block, and then the settings just before its `with`."""
        yield from preceding(self.anchor)
        if isinstance(block := parent(self.anchor), ast.With):
            for statement in preceding(block):
                is_setting = footprint(self.project, statement).is_arithmetic
                heads = (each.context_expr for each in block.items)
                if not is_setting or not all(can_swap(self.project, statement, h) for h in heads):
                    break
                if any(each.optional_vars for each in block.items):
                    break
                yield statement

    def _take(self, statement: ast.stmt) -> None:
        self.statements.insert(0, statement)
        self._needed.update(b for read in self._reads(statement) for b in bindings_of(read))
        self._needed = {each for each in self._needed if not syntax.within(each, statement)}

    def _is_generated(self, binding: ast.AST) -> bool:
        """Whether the port sets this variable further up in the block."""
        holder = syntax.holder_in(syntax.block_of(self.anchor), binding)
        is_above = (
            holder is not None and holder.lineno < (self.statements or [self.anchor])[0].lineno
        )
        return is_above and self.review.is_new(syntax.statement_of(binding))

    def _is_needed(self, statement: ast.stmt) -> bool:
        return any(syntax.within(each, statement) for each in self._needed)

    def _is_a_check(self, statement: ast.stmt) -> bool:
        """Whether it only checks or reports something, or shows a record in a summary."""
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            return bool(self.review.role(statement.value.func)) or self._is_a_report(statement)
        if isinstance(statement, ast.Assign):
            return self.review.role(statement.targets[0]) == "sample"
        inner = [each for each in ast.walk(statement) if isinstance(each, ast.stmt)]
        is_check = any(isinstance(each, ast.Raise | ast.Assert) for each in inner)
        return is_check and all(
            isinstance(s, ast.Raise | ast.Assert | ast.If | ast.For) for s in inner
        )

    def _is_a_report(self, statement: ast.stmt) -> bool:
        called = syntax.called_name(statement.value) if isinstance(statement, ast.Expr) else ""
        return called in ("print", "info", "debug")

    def _is_private(self, statement: ast.stmt) -> bool:
        """Whether it can run inside a function, and nothing else reads what it sets."""
        file = file_of(statement)
        text = "".join(file.lines[statement.lineno - 1 : last_line(statement)])
        if jumps_in(statement) or holds_a_magic(text) or not syntax.owns_its_lines(statement):
            return False
        unfit = ast.Delete | ast.Import | ast.ImportFrom | ast.Nonlocal | ast.Global | ast.ClassDef
        if any(isinstance(node, unfit | ast.NamedExpr | ast.Match) for node in ast.walk(statement)):
            return False
        if any(isinstance(n, ast.ExceptHandler) and n.name for n in ast.walk(statement)):
            return False
        if _may_leak(statement):
            return False
        for binding in _variables_set_by(statement):
            if syntax.name_of(binding) in flow_of(self.scope).outer_names:
                return False
            is_result = syntax.name_of(binding) == self.use.id
            for read in reads_of(self.project, binding):
                is_inside = any(syntax.within(read, s) for s in [statement, *self.statements])
                is_after = is_result and position(read) >= position(self.anchor)
                if not (is_inside or is_after and file_of(read) is file):
                    return False
        return True

    def _reads(self, code: ast.AST) -> list[ast.Name]:
        names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
        reads = (n for n in names if syntax.is_loaded(n) or isinstance(parent(n), ast.AugAssign))
        return sorted((each for each in reads if is_free(each, self.scope)), key=position)

    def is_a_pipeline(self) -> bool:
        """Whether it opens, decodes or batches the records."""
        run = (each for each in self.statements if not isinstance(each, syntax.Def))
        steps = {syntax.method_name(node) for each in run for node in syntax.walk_scope(each)}
        is_set = any(self.use.id in footprint(self.project, each).sets for each in self.statements)
        return is_set and not steps.isdisjoint(
            {*SOURCES, "flat_map", "interleave", "map", "batch", "padded_batch"}
        )

    def needs_its_class(self) -> bool:
        """Whether it would leave a class, in which alone some of its names have their meaning."""
        is_inside = any(isinstance(each, ast.ClassDef) for each in syntax.ancestors(self.anchor))
        names = (syntax.name_of(node) for each in self.statements for node in ast.walk(each))
        is_bound = any(re.fullmatch(r"__\w*(?<!__)|super|__class__", name) for name in names)
        return is_inside and is_bound and not _instance_of(self.scope)

    def holds(self, node: ast.AST) -> bool:
        return syntax.holder_in(self.statements, node) is not None

    def parameters(self) -> list[str] | None:
        """The variables that the function must be given, or None if they cannot be passed."""
        own = {syntax.name_of(b) for each in self.statements for b in _variables_set_by(each)}
        reads = [*(read for each in self.statements for read in self._reads(each)), self.use]
        found: dict[str, ast.AST] = {}
        for read in reads:
            outer = [b for b in bindings_of(read) if not is_in_place(b) and not self.holds(b)]
            if outer and (read.id in own or not all(map(_is_global, outer))):
                if any(isinstance(each, ast.alias) for each in outer):
                    return None
                found.setdefault(read.id, min(outer, key=position))
        is_looped = syntax.repeats(self.anchor, self.scope)
        if is_looped and not own.isdisjoint(found) or not all(map(self._is_set, found)):
            return None
        if self._may_read_late({*found, *own}, reads, is_looped):
            return None
        stores = flow_of(self.scope).bindings
        return sorted(
            found, key=lambda name: min(map(position, [found[name], *stores.get(name, [])]))
        )

    def _is_set(self, name: str) -> bool:
        """Whether a variable certainly has a value by the time of the call."""
        for above in takewhile(lambda a: a is not self.scope, syntax.ancestors(self.use)):
            if isinstance(above, ast.stmt):
                earlier = (each for each in preceding(above) if each not in self.statements)
                is_header = isinstance(above, ast.For | ast.With) and _sets(above, name, head=True)
                if is_header or any(_sets(each, name) for each in earlier):
                    return True
        if isinstance(self.scope, ast.Module):
            return False
        stores = flow_of(self.scope).bindings.get(name, [])
        is_own = any(not is_in_place(each) for each in stores)
        is_closed = not is_own and syntax.scope_of(self.scope) is not file_of(self.use).tree
        return (
            any(isinstance(each, ast.arg) for each in stores) or is_closed and self._is_read(name)
        )

    def _is_read(self, name: str) -> bool:
        """Whether the statements would fail anyway without it."""
        simple = (each for each in self.statements if not hasattr(each, "body"))
        return any(mentions(each, name) for each in simple)

    def _may_read_late(self, names: set[str], reads: Sequence[ast.Name], is_looped: bool) -> bool:
        """Whether Python code that the dataset calls could see a later value of a variable."""
        project = self.project
        calls = calls_under(project, self.statements)
        is_late = any(project.facts.effect_of(c) in ("python", "unknown") for c in calls)
        is_late |= any(syntax.method_name(call) in _CALL_PYTHON for call in calls)
        is_late |= any(n[0] == "." for s in self.statements for n in footprint(project, s).sets)
        enclosed = {read.id for read in reads if _is_enclosed(read, self.scope)} & names
        scopes = [
            self.scope,
            *(a for a in syntax.ancestors(self.scope) if isinstance(a, syntax.Def)),
        ]
        stores = (b for s in scopes for name in enclosed for b in flow_of(s).bindings.get(name, []))
        later = (b for b in stores if not is_in_place(b) and position(b) > position(self.anchor))
        is_rebound = any(not self.holds(each) for each in later) or is_looped and bool(enclosed)
        return is_late and is_rebound


def _may_leak(statement: ast.stmt) -> bool:
    """Whether later code may read a comprehension's variable, which Python 2 left behind."""
    loops = (node for node in syntax.walk_scope(statement) if isinstance(node, ast.comprehension))
    names = {n.id for each in loops for n in ast.walk(each.target) if isinstance(n, ast.Name)}
    return any(
        syntax.scope_of(use) is syntax.scope_of(statement)
        and last_line(statement) < use.lineno
        and all(position(each) < position(statement) for each in bindings_of(use))
        for name in names
        for use in file_of(statement).named[name]
        if isinstance(use, ast.Name) and syntax.is_loaded(use)
    )


def _is_enclosed(node: ast.AST, scope: syntax.Scope) -> bool:
    around = takewhile(lambda above: above is not scope, syntax.ancestors(node))
    return any(isinstance(above, syntax.Function | ast.GeneratorExp) for above in around)


def _is_global(binding: ast.AST) -> bool:
    """Whether a function can count on finding it in the module, also when that is imported."""
    if not isinstance(syntax.scope_of(binding), ast.Module):
        return syntax.name_of(binding) in flow_of(syntax.scope_of(binding)).outer_names
    is_top = isinstance(parent(syntax.statement_of(binding)), ast.Module)
    return is_top or isinstance(binding, ast.alias | syntax.Def | ast.ClassDef)


def _variables_set_by(statement: ast.stmt) -> list[ast.AST]:
    nodes = [statement] if isinstance(statement, syntax.Def) else syntax.walk_scope(statement)
    stored = (n for n in nodes if isinstance(n, syntax.Def) or syntax.is_stored(n))
    own = flow_of(syntax.scope_of(statement)).bindings
    return [
        n
        for n in stored
        if isinstance(n, ast.Name | syntax.Def) and n in own.get(syntax.name_of(n), ())
    ]


def _sets(statement: ast.stmt, name: str, *, head: bool = False) -> bool:
    """Whether the statement, or its first line, sets a variable on every path through it."""
    if isinstance(statement, ast.If):
        blocks = syntax.branches_of(statement)
        return all(syntax.always_leaves(b) or any(_sets(s, name) for s in b) for b in blocks)
    if isinstance(statement, ast.With) and not head and any(_sets(s, name) for s in statement.body):
        return True
    if isinstance(statement, ast.For) and not head:
        return False
    own = (b for b in _variables_set_by(statement) if syntax.statement_of(b) is statement)
    return any(syntax.name_of(each) == name for each in own)


def _instance_of(scope: syntax.Scope) -> ast.arg | None:
    """The `self` of a plain method, whose dataset gets a method too."""
    return None if syntax.decorators_of(scope) else syntax.self_of(scope)


def _extracted(review: Review, moving: _Slice, parameters: list[str]) -> list[Edit]:
    scope, anchor, file = moving.scope, moving.anchor, file_of(moving.anchor)
    instance = _instance_of(scope)
    home = scope if instance and isinstance(scope, ast.stmt) else syntax.top_statement(anchor)
    if instance:
        parameters = [instance.arg, *(each for each in parameters if each != instance.arg)]
    name = review.project.temporary(_name_for(review, moving))
    callee = f"{instance.arg}.{name}" if instance else name
    result = moving.use.id
    outside = [each for each in file.named[result] if not moving.holds(each)]
    if review.role(moving.use) and outside == [moving.use]:
        result = review.project.temporary("dataset")
    call = f"{result} = {callee}({', '.join(parameters[bool(instance) :])})"
    indent = indent_of(home)
    inner = indent_of(scope.body[0]) if home is scope else indent + file.indent_unit
    runs = _runs(moving.statements)
    text = f"{indent}def {name}({', '.join(_with_defaults(scope, parameters))}):{file.newline}"
    is_namesake = review.project.temporaries[name] == _named_after(scope)
    if isinstance(scope, ast.FunctionDef) and ast.get_docstring(scope) and is_namesake:
        quotes = "'''" if file.lines[scope.body[0].lineno - 1].lstrip()[:1] == "'" else '"""'
        text += f"{inner}{quotes}Returns the input of {scope.name}() as a tf.data.Dataset.{quotes}"
        text += file.newline
    text += text_at(runs[0], inner)
    for before, run in pairwise(runs):
        is_apart = is_blank(file, heading_line(run[0]) - 1) or isinstance(before[-1], syntax.Def)
        text += file.newline * is_apart + text_at(run, inner)
    text += f"{inner}return {moving.use.id}{file.newline}"
    calling = edits.replace_after(moving.use, [call], result)
    return [*map(cut, runs), *calling, _placed(home, moving, text)]


def _with_defaults(scope: syntax.Scope, parameters: list[str]) -> list[str]:
    """The parameters, of which the last keep the constant defaults that the old function has."""
    own = syntax.parameters_of(scope) if isinstance(scope, ast.FunctionDef) else []
    defaults = {each.arg: syntax.default_of(each) for each in own}
    written = list(parameters)
    for at, name in reversed(list(enumerate(parameters))):
        if not isinstance(default := defaults.get(name), ast.Constant):
            break
        written[at] += f"={code_of(default)}"
    return written


def _placed(home: ast.stmt, moving: _Slice, text: str) -> Edit:
    """The edit that writes the function on the side of `home` where it changes fewer lines."""
    file = file_of(home)
    gap = file.newline * _blank_lines_between_functions(parent(home))
    head = moving.statements[0].lineno - home.lineno
    is_plain = home is moving.scope and not syntax.decorators_of(home)
    if is_plain and last_line(home) - last_line(moving.anchor) <= head + 3:
        comments = re.compile(rf"(\s*^{indent_of(home)}[ \t]+#.*\n)*", re.M)
        end = comments.match(file.text, file.line_start(last_line(home) + 1))
        assert end is not None
        unended = file.newline * (file.text[end.end() - 1] not in "\r\n")
        return inserting(file, end.end(), unended + gap + text + gap, rank=1)
    line = home.lineno if home is moving.anchor else heading_line(home)
    return inserting(file, file.line_start(line), gap + text + gap, rank=-1)


@cached_per_node
def _blank_lines_between_functions(holder: ast.AST) -> int:
    file, body = file_of(holder), getattr(holder, "body", [])
    lines = [heading_line(each) for each in body[1:] if isinstance(each, syntax.Def)]
    usual = 2 if isinstance(holder, ast.Module) else 1
    return mode([1 + is_blank(file, line - 2) for line in lines] or [usual])


def _runs(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    runs: list[list[ast.stmt]] = []
    for statement in statements:
        if runs and runs[-1][-1] in preceding(statement)[:1]:
            runs[-1].append(statement)
        else:
            runs.append([statement])
    return runs


@cached_per_node
def _count_iterators(scope: syntax.Scope) -> int:
    calls = (node for node in syntax.walk_scope(scope) if syntax.called_name(node) in _TAKERS)
    return sum(1 for call in calls if syntax.targets_of(call))


def _name_for(review: Review, moving: _Slice) -> str:
    """After the function that held the pipeline, or else after the tensors that it gives."""
    subject = next(subjects_of(review.project, moving.use.id, file_of(moving.use)), "")
    if subject and _count_iterators(moving.scope) > 1:
        return f"{subject}_dataset"
    role = review.role(moving.use)
    return _named_after(moving.scope) or (
        f"build_{role}" if role.endswith("_dataset") else "input_dataset"
    )


def _named_after(scope: syntax.Scope) -> str:
    own = syntax.name_of(scope)
    if not own or _GENERAL.fullmatch(own):
        return ""
    stem = _ENDING.sub("", own) or "input"
    is_camel = "_" not in stem and stem != stem.lower()
    name = f"{stem}Dataset" if is_camel else f"{stem}_dataset"
    return name if name != own else f"build_{stem}_dataset"
