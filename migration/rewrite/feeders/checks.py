"""Checks that a feeding thread's code does the same when a dataset drives it, as a generator.

A generator runs only when examples are wanted, and may never be run to its end.
"""

import ast
from collections.abc import Iterator
from itertools import takewhile

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place
from migration.rewrite.analysis.constants import builds_tensors
from migration.rewrite.analysis.dependencies import calls_under, nodes_under
from migration.rewrite.analysis.values import callees, callers, reads_of
from migration.rewrite.analysis.vocabulary import runs_graph
from migration.rewrite.draft import Declined, Draft
from migration.rewrite.feeders.feeder import Feeder
from tf1_queues.source import syntax
from tf1_queues.source.file import last_line, line_of, parent

# Methods by which threads wait for one another.
_SIGNALS = {
    *("wait", "set", "notify", "notify_all", "notifyAll", "acquire", "release", "put"),
    *("put_nowait", "get_nowait", "task_done", "recv", "wait_for_stop", "request_stop"),
}
_FEED_ERRORS = {"Exception", "ValueError", "TypeError", "OpError", "InvalidArgumentError"}


def check_only_feeds(project: Draft, feeder: Feeder, closes: list[ast.Call]) -> None:
    """`closes` are the thread's own runs of the op that closes the queue."""
    if project.loads_graphs:
        raise Declined(feeder.target, "a saved graph could not call this function, as a generator")
    check_has_no_timeout(project, feeder.target)
    for call in calls_under(project, [feeder.target]):
        is_own = call in feeder.runs or call in closes
        if not is_own and (_runs_a_graph(project, call) or builds_tensors(project, call)):
            raise Declined(call, "the thread that feeds the queue uses the graph in other ways too")
        if _is_a_signal(project, call):
            raise Declined(call, "the thread that feeds the queue waits for or tells another")
    for function in feeder.functions:
        for node in syntax.walk_scope(function):
            if isinstance(node, ast.Yield | ast.YieldFrom):
                raise Declined(node, "the code that feeds the queue is already a generator")
    for call in [*feeder.runs, *feeder.calls]:
        _check_may_pause(call)
        _check_skips_nothing(call, feeder)
    _check_ending(feeder, closes)
    for read in _shared_state(project, feeder):
        raise Declined(read, f"the thread that feeds the queue changes {syntax.name_of(read)}")


def check_has_no_timeout(project: Draft, near: ast.AST) -> None:
    """A queue that has run dry waits, and a dataset ends."""
    if any(word.endswith("timeout_in_ms") for file in project.near(near) for word in file.words):
        raise Declined(near, "the program may wait for this queue with a timeout")


def _runs_a_graph(project: Draft, call: ast.Call) -> bool:
    is_process = ast.unparse(call.func).startswith("subprocess.")
    return runs_graph(call) and not is_process and not callees(project, call)


def _is_a_signal(project: Draft, call: ast.Call) -> bool:
    name = "" if callees(project, call) else syntax.method_name(call)
    if name == "request_stop":  # After an error the program ends either way.
        return not any(isinstance(above, ast.ExceptHandler) for above in syntax.ancestors(call))
    flags = (isinstance(each, ast.Constant) and each.value is True for each in call.args[:1])
    return name in _SIGNALS or name == "get" and all(flags)


def _check_may_pause(call: ast.Call) -> None:
    """A generator that is dropped gets GeneratorExit where it stands, and holds what it entered."""
    for above in syntax.ancestors(call):
        if isinstance(above, syntax.Def):
            return
        if isinstance(above, ast.With):
            opened = (syntax.called_name(item.context_expr) for item in above.items)
            if not all(name in ("open", "File", "GFile") for name in opened):
                raise Declined(above, "the queue is fed inside a `with` block")
        for handler in above.handlers if isinstance(above, syntax.Try) else []:
            if handler.type is None or "BaseException" in ast.dump(handler.type):
                raise Declined(handler, "this handler would catch the end of a generator")


def _check_skips_nothing(call: ast.Call, feeder: Feeder) -> None:
    """A feed of the wrong shape or type failed in the thread. A `yield` fails in the step."""
    function = syntax.scope_of(call)
    for above in takewhile(lambda each: each is not function, syntax.ancestors(call)):
        if not isinstance(above, syntax.Try) or not syntax.holder_in(above.body, call):
            continue
        goes_on = function is not feeder.target or syntax.repeats(above, function)
        for handler in above.handlers if goes_on else []:
            caught = set(map(syntax.last_name, ast.walk(handler.type or handler)))
            if caught & _FEED_ERRORS and not any(map(_gives_up, ast.walk(handler))):
                raise Declined(handler, "this handler skips values that do not fit the queue")


def _gives_up(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) or syntax.method_name(node) == "request_stop"


def _check_ending(feeder: Feeder, closes: list[ast.Call]) -> None:
    """The thread may close the queue as its last act, and do nothing else once it has fed it."""
    for close in closes:
        statement = syntax.statement_of(close)
        later = (each for each in _after(statement) if syntax.right_side(each) not in closes)
        following = next(later, None)
        around = (above for above in syntax.ancestors(close) if isinstance(above, syntax.Loop))
        in_loop = any(syntax.within(loop, feeder.target) for loop in around)
        is_last = isinstance(following, ast.Return) or following is None and not in_loop
        if syntax.scope_of(close) is not feeder.target or not is_last:
            raise Declined(close, "the thread goes on after it closes the queue")
    own = [c for c in [*feeder.runs, *feeder.calls] if syntax.scope_of(c) is feeder.target]
    last = max(own, key=line_of)
    loops = [a for a in syntax.ancestors(last) if isinstance(a, syntax.Loop)]
    inner = [loop for loop in loops if syntax.within(loop, feeder.target)]
    for statement in _after(inner[-1] if inner else syntax.statement_of(last)):
        if not isinstance(statement, ast.Return) and syntax.right_side(statement) not in closes:
            raise Declined(statement, "the thread has more to do once it has fed the queue")


def _after(statement: ast.stmt) -> Iterator[ast.stmt]:
    """The statements of its function that follow it, if nothing fails or repeats."""
    while True:
        block, holder = syntax.block_of(statement), parent(statement)
        yield from block[block.index(statement) + 1 :]
        if isinstance(holder, ast.ExceptHandler):
            holder = parent(holder)
        if isinstance(holder, syntax.Try) and block is not holder.finalbody:
            yield from [*(holder.orelse if block is holder.body else []), *holder.finalbody]
        if not isinstance(holder, ast.stmt) or isinstance(holder, syntax.Scope):
            return
        statement = holder


def _shared_state(project: Draft, feeder: Feeder) -> Iterator[ast.AST]:
    """Where other code reads a variable that the thread sets or changes."""
    under = set(nodes_under(project, [feeder.target]))
    calls = (each for each in under if isinstance(each, ast.Call) and not _is_on_a_list(each))
    called = {feeder.target, *(function for call in calls for function in callees(project, call))}
    for function in (each for each in called if isinstance(each, syntax.Def)):
        flow = flow_of(function)
        for name, stores in list(flow.bindings.items()):
            for store in stores if function.name != "__init__" else []:
                made = [store] if "." in name or name in flow.outer_names else []
                if is_in_place(store):
                    made += [b for b in bindings_of(store) if b not in under]
                    if function is feeder.target and name in _parameters(function):
                        yield store
                reads = (read for binding in made for read in reads_of(project, binding))
                for read in (each for each in reads if each not in under):
                    if syntax.name_of(syntax.scope_of(read)) != "__init__":
                        yield read


def _is_on_a_list(call: ast.Call) -> bool:
    """Whether it is a method of a list that its own function starts, as `items = []`."""
    owner = syntax.receiver_of(call) if syntax.method_name(call) else None
    stores = flow_of(syntax.scope_of(call)).bindings.get(syntax.name_of(owner or call), [])
    made = [b for b in stores if not is_in_place(b) and not isinstance(parent(b), ast.AugAssign)]
    is_started = bool(made) and all(isinstance(syntax.value_of(each), ast.List) for each in made)
    return isinstance(owner, ast.Name) and is_started


def _parameters(function: syntax.Def) -> list[str]:
    return [each.arg for each in syntax.parameters_of(function)]


def check_comes_last(project: Draft, node: ast.AST, what: str, depth: int = 0) -> None:
    """Check that the program takes nothing from the queue once it has come to `node`."""
    scope, statement = syntax.scope_of(node), syntax.statement_of(node)
    loops = [a for a in syntax.ancestors(node) if isinstance(a, syntax.Loop)]
    later: list[ast.AST] = [loop for loop in loops if syntax.scope_of(loop) is scope]
    later += [
        each
        for each in syntax.walk_scope(scope)
        if isinstance(each, ast.Call) and each.lineno > last_line(statement)
    ]
    runs = (call for call in calls_under(project, later) if not syntax.within(call, statement))
    if depth > 6 or any(_runs_a_graph(project, call) for call in runs):
        raise Declined(node, f"the program may take from the queue after it {what}")
    for call in callers(project, scope) if isinstance(scope, syntax.Def) else []:
        check_comes_last(project, call, what, depth + 1)
