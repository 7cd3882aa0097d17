"""Changes of meaning that no edit undoes. They are reported, so that none is silent."""

import ast

from tf1_queues.legacy.python2.editing.names import COMPREHENSIONS
from tf1_queues.legacy.python2.editing.source import Source

_REDEFINED_DRAWS = ("shuffle", "sample", "choice", "randint", "randrange")


def apply(source: Source) -> None:
    names = source.names
    if names.calls(*(f"random.{draw}" for draw in _REDEFINED_DRAWS)):
        for call in names.calls("random.seed")[:1]:
            source.report(
                call,
                "warning",
                "python2-random",
                "from the same seed, random.shuffle, sample, choice and randint give other results "
                "than on Python 2",
                "if a split or an order must match an old run, load it from that run's files",
            )
    for comprehension in names.nodes(ast.ListComp):
        _report_leak(source, comprehension)


def _report_leak(source: Source, comprehension: ast.ListComp) -> None:
    names, span = source.names, source.edits.span
    scope = names.scope(comprehension)
    if isinstance(scope, COMPREHENSIONS):
        return
    targets = (node for part in comprehension.generators for node in ast.walk(part.target))
    for name in {node.id for node in targets if isinstance(node, ast.Name)}:
        after = [
            node
            for node in names.named(name)
            if names.scope(node) is scope and span(node)[0] >= span(comprehension)[1]
        ]
        following = min(after, key=span, default=None)
        if following is not None and isinstance(following.ctx, ast.Load):
            source.report(
                following,
                "warning",
                "python2-comprehension",
                f"on Python 2, `{name}` here held the last value it took in the list comprehension "
                f"on line {comprehension.lineno}; on Python 3 it does not",
                "give one of the two variables another name",
            )
