"""A join whose copies differ by the loop's counter, such as a colour order for each thread."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import uses_of
from migration.rewrite.analysis.dependencies import calls_under, is_draw
from migration.rewrite.analysis.vocabulary import effect_of
from migration.rewrite.edits import Edit, code_of, indented, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import temporary
from migration.rewrite.project import Declined
from migration.rewrite.syntax import Node, within


def as_variants(job: Job, loop: Node) -> list[Edit]:
    """Make the loop's body a function, and let each record go through one copy of it.

    Which thread got a record was a race, so the copy is drawn at random.
    """
    counter, append = loop.target.id, loop.body[-1].value
    for call in calls_under(job.project, loop.body):
        if is_draw(job.project, call) or job.construct(call):
            raise Declined(call, f"each copy reads for itself, and they differ by {counter}")
        if effect_of(job.project, call) == "summary":
            raise Declined(call, f"the copies differ by {counter}, and make this summary")
    stores = [n for n in ast.walk(loop) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for use in (use for store in stores for use in uses_of(store)):
        if not within(use, loop):
            raise Declined(use, f"{use.id} is set in the loop over threads and used after it")
    source = loop.source
    function, variants = temporary("for_thread"), temporary("variants")
    header = edits.render([f"def {function}({counter}):"], source, source.indent(loop))
    indents = source.indent(loop.body[0]), source.indent(loop) + source.indent_unit
    body = edits.reindented(source, loop.iter.end_lineno + 1, append.lineno - 1, *indents)
    number = f"__tf__.random.uniform([], 0, len({variants}), __tf__.int32)"
    lines = [
        *indented([f"return {code_of(append.args[0])}"]),
        "",
        f"{variants} = [lambda i=i: {function}(i) for i in {code_of(loop.iter)}]",
        f"{text_of(append.func.value)} = __tf__.switch_case({number}, {variants})",
    ]
    ending = edits.replace_statement(loop, lines)
    return [Edit(source, ending.start, ending.end, header + body + ending.text)]
