"""Small questions about the nodes of a `SourceFile`."""

import ast
import sys
from collections.abc import Iterator, Sequence

from tf1_queues.source.file import (
    cached_per_node,
    children,
    file_of,
    last_line,
    parent,
    position,
    span,
)
from tf1_queues.source.imports import bound_name

# Each of these serves both as a type and in `isinstance`.
Def = ast.FunctionDef | ast.AsyncFunctionDef
Function = Def | ast.Lambda
Scope = Def | ast.ClassDef | ast.Module
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.AsyncFor | ast.While
ListOrTuple = ast.List | ast.Tuple
Variable = ast.Name | ast.Attribute
if sys.version_info >= (3, 11):
    Try = ast.Try | ast.TryStar
else:
    Try = ast.Try


def ancestors(node: ast.AST) -> Iterator[ast.AST]:
    while not isinstance(node, ast.Module):
        node = parent(node)
        yield node


def within(node: ast.AST, outer: ast.AST) -> bool:
    return node is outer or outer in ancestors(node)


def statement_of(node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        assert not isinstance(node, ast.Module), "a module is in no statement"
        node = parent(node)
    return node


def top_statement(node: ast.AST) -> ast.stmt:
    """The statement at the top level of the file that holds `node`."""
    return statement_of([node, *ancestors(node)][-2])


@cached_per_node
def scope_of(node: ast.AST) -> Scope:
    """The def, class or module whose body or parameters hold `node`. A lambda is no scope here."""
    if isinstance(node, ast.arg) and isinstance(function := function_of(node), Def):
        return function
    if isinstance(node, ast.Module):
        return node
    return next(above for above in ancestors(statement_of(node)) if isinstance(above, Scope))


def block_of(statement: ast.stmt) -> list[ast.stmt]:
    """The list of statements that holds `statement`."""
    blocks = (getattr(parent(statement), field, []) for field in ("body", "orelse", "finalbody"))
    return next(block for block in blocks if statement in block)


def holder_in(block: Sequence[ast.stmt], node: ast.AST) -> ast.stmt | None:
    """The statement of `block` that contains `node`."""
    around = (above for above in (node, *ancestors(node)) if isinstance(above, ast.stmt))
    return next((statement for statement in around if statement in block), None)


def walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, depth first, without entering functions and classes defined inside."""
    for child in children(node):
        yield child
        if not isinstance(child, Scope):
            yield from walk_scope(child)


def first_line(statement: ast.stmt, *, with_comments: bool = False) -> int:
    """Where a statement starts, counting decorators and, if asked, the comments above it."""
    line = min(position(node) for node in [statement, *decorators_of(statement)])[0]
    lines, block = file_of(statement).lines, block_of(statement)
    if not with_comments or statement is file_of(statement).tree.body[0]:
        return line  # What stands above the first statement is the file's heading.
    index = block.index(statement)
    floor = last_line(block[index - 1]) if index else 0
    while line - 1 > floor and lines[line - 2].lstrip().startswith("#"):
        line -= 1
    return line


def owns_its_lines(statement: ast.stmt) -> bool:
    """Whether no other statement, nor the head of its block, shares a line with it."""
    file, (start, end) = file_of(statement), span(statement)
    before = file.text[file.line_start(statement.lineno) : start]
    after = file.text[end : file.line_start(last_line(statement) + 1)]
    return not before.strip() and after.strip().lstrip("; \t")[:1] in ("", "#")


def is_elif(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and file_of(node).text.startswith("elif", span(node)[0])


def conditions_of(conditional: ast.If) -> list[ast.If]:
    """An `if` and each of its `elif`s."""
    match conditional.orelse:
        case [ast.If() as following] if is_elif(following):
            return [conditional, *conditions_of(following)]
    return [conditional]


def branches_of(conditional: ast.If) -> list[list[ast.stmt]]:
    """The blocks of an if/elif/else chain. The last is empty when there is no else."""
    conditions = conditions_of(conditional)
    return [*(each.body for each in conditions), conditions[-1].orelse]


def always_leaves(block: list[ast.stmt]) -> bool:
    """Whether control never runs off the end of `block`."""
    match block[-1:]:
        case [ast.If() as conditional]:
            return all(map(always_leaves, branches_of(conditional)))
        case [ast.With(body=body)]:
            return always_leaves(body)
    return bool(block) and isinstance(block[-1], ast.Return | ast.Raise)


def exclusive(one: ast.AST, other: ast.AST) -> bool:
    """Whether one pass through their scope can reach at most one of two nodes."""
    child, second = sorted((one, other), key=position)
    for above in ancestors(child):
        shared = within(second, above)
        if isinstance(above, ast.If) and isinstance(child, ast.stmt):
            block = block_of(child)
            if holder_in(block, second) is None and (shared or always_leaves(block)):
                return True
        if shared:
            is_choice = isinstance(above, ast.IfExp) and within(second, above.orelse)
            return is_choice and child is getattr(above, "body", None)
        child = above
    return False


def repeats(node: ast.AST, since: ast.AST) -> bool:
    """Whether `node` may be evaluated many times for one evaluation of `since`."""
    start = node
    for above in ancestors(node):
        if within(since, above):
            return False
        once = isinstance(above, ast.For) and node is above.iter
        if isinstance(above, Comprehension):
            once = within(start, above.generators[0].iter)
        if isinstance(above, Loop | Comprehension | Function) and not once:
            return True
        node = above
    return False


@cached_per_node
def returns_of(function: Function) -> list[ast.expr]:
    """The expressions that a function or lambda may return."""
    if isinstance(function, ast.Lambda):
        return [function.body]
    return [n.value for n in walk_scope(function) if isinstance(n, ast.Return) and n.value]


def parameters_of(function: Function) -> list[ast.arg]:
    signature = function.args
    optional = [arg for arg in (signature.vararg, signature.kwarg) if arg]
    return [*signature.posonlyargs, *signature.args, *signature.kwonlyargs, *optional]


def function_of(parameter: ast.arg) -> Function:
    function = parent(parent(parameter))
    assert isinstance(function, Function)
    return function


def is_variadic(parameter: ast.arg) -> bool:
    """Whether it is `*args` or `**kwargs`."""
    signature = function_of(parameter).args
    return parameter in (signature.vararg, signature.kwarg)


def default_of(parameter: ast.arg) -> ast.expr | None:
    signature = function_of(parameter).args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    defaults.update(zip(reversed(positional), reversed(signature.defaults), strict=False))
    return defaults.get(parameter)


def decorators_of(node: ast.AST) -> list[ast.expr]:
    return node.decorator_list if isinstance(node, Def | ast.ClassDef) else []


def is_decorated(function: ast.AST, name: str) -> bool:
    return any(is_name(decorator, name) for decorator in decorators_of(function))


@cached_per_node
def self_of(function: ast.AST) -> ast.arg | None:
    """The parameter through which a method gets its instance or class."""
    if isinstance(function, Def) and isinstance(parent(function), ast.ClassDef):
        return None if is_decorated(function, "staticmethod") else (*function.args.args, None)[0]
    return None


def is_constant(node: ast.AST | None, *values: object) -> bool:
    return isinstance(node, ast.Constant) and any(node.value is value for value in values)


def is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def is_loaded(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def last_name(node: ast.AST) -> str:
    """`c` for both `c` and `a.b.c`, and the empty string for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def items_of(node: ast.AST | None) -> list[ast.expr]:
    """The items of a list or tuple display. Any other node has none."""
    return node.elts if isinstance(node, ListOrTuple) else []


def targets_of(value: ast.AST) -> list[ast.expr]:
    """What `value` is assigned to, if it is the whole right side of an assignment."""
    holder = parent(value)
    return holder.targets if isinstance(holder, ast.Assign) and holder.value is value else []


def value_of(target: ast.AST) -> ast.expr | None:
    """The value in `target = value`."""
    holder = parent(target)
    return holder.value if isinstance(holder, ast.Assign) and holder.value is not target else None


def call_of(function: ast.AST) -> ast.Call | None:
    """The call `function(...)`, if that is how the node is used."""
    call = parent(function)
    return call if isinstance(call, ast.Call) and call.func is function else None


def method_call(receiver: ast.AST) -> ast.Call | None:
    """The call `receiver.method(...)`, if that is how the node is used."""
    return call_of(parent(receiver)) if isinstance(parent(receiver), ast.Attribute) else None


def call_taking(value: ast.AST) -> ast.Call | None:
    """The call to which `value` is an argument, by position or by keyword."""
    call = parent(parent(value)) if isinstance(parent(value), ast.keyword) else parent(value)
    return call if isinstance(call, ast.Call) and call.func is not value else None


def called_name(call: ast.AST) -> str:
    """`c` for both `c()` and `a.b.c()`, and the empty string for any other node."""
    return last_name(call.func) if isinstance(call, ast.Call) else ""


def method_name(call: ast.AST) -> str:
    """`c` for `a.b.c()`, and the empty string for any other node."""
    is_method = isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    return called_name(call) if is_method else ""


def receiver_of(call: ast.Call) -> ast.expr:
    """`a.b` for the method call `a.b.c()`."""
    assert isinstance(call.func, ast.Attribute)
    return call.func.value


def argument(call: ast.Call, index: int, keyword: str) -> ast.expr | None:
    if index < len(call.args):
        return call.args[index]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def all_arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def written_arguments(call: ast.Call) -> list[ast.AST]:
    """Its arguments in the order of the text, each with its keyword if it has one."""
    return sorted([*call.args, *call.keywords], key=span)


def has_starred(items: Sequence[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def has_unpacking(call: ast.Call) -> bool:
    return has_starred(call.args) or any(keyword.arg is None for keyword in call.keywords)


def right_side(statement: ast.AST) -> ast.expr | None:
    """The expression that an assignment, a `return` or an expression statement evaluates."""
    simple = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return | ast.Expr
    return statement.value if isinstance(statement, simple) else None


def name_of(node: ast.AST) -> str:
    """The name that a node reads or sets, and the empty string if there is none."""
    if isinstance(node, ast.alias):
        return bound_name(node)
    if isinstance(node, Def | ast.ClassDef | ast.ExceptHandler | ast.MatchAs):
        return node.name or ""
    return node.arg if isinstance(node, ast.arg) else last_name(node)
