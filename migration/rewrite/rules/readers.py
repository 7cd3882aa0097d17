"""A reader becomes a function from a file name to that file's records."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import flow_of
from migration.rewrite.analysis.dependencies import is_set_from_outside, stages_of
from migration.rewrite.analysis.members import attributes_named
from migration.rewrite.analysis.uses import destinations, reads_of
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import READERS, arguments
from migration.rewrite.chains import unclashed
from migration.rewrite.edits import Edit, code_of, indented, operand, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import element, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.consumers import READS
from migration.rewrite.rules.file_formats import records_of
from migration.rewrite.rules.producers import check_is_constant
from migration.rewrite.syntax import SEQUENCES, Node, position, scope_of, statement_of

_CARRIAGE_RETURNS = (
    "TextLineDataset drops a carriage return in the middle of a line, which TextLineReader kept",
    "Nothing to do unless the files hold such characters; CRLF line ends are read as before.",
)


def rewrite_readers(job: Job) -> None:
    project = job.project
    readers, reads = job.sites(READERS), job.sites(READS)
    for reader in [] if reads else readers:
        if not _is_never_used(project, reader):
            # Code that cannot be seen from here may call its `read`.
            raise Declined(reader, "the reader is handed on, and no read of it can be seen")
    shared = [reader for reader in readers if _sole_read(job, reader) is None]
    # Readers that travel in variables must all give the same kind of record.
    shared_reads = [r for r in reads if set(stages_of(project, r.func.value)) & set(shared)]
    shared_keys = any(_key_is_used(project, read) for read in shared_reads)
    changes, unused = [], []
    for reader in readers:
        if job.construct(reader) == "TextLineReader" and _CARRIAGE_RETURNS not in job.notes:
            job.notes.append(_CARRIAGE_RETURNS)
        if reader not in shared or _is_never_used(project, reader):
            unused.append(statement_of(reader))
        else:
            check_unchanged(reader, None)
            lines, function = _per_file(job, reader, shared_keys, None)
            changes += [edits.before(reader, lines), edits.replace(reader, function)]
    for read in reads:
        is_shared = read in shared_reads
        changes += _rewrite_read(job, read, is_shared, shared_keys if is_shared else None)
    project.apply([*changes, *edits.delete(unused)])


def _is_never_used(project: Project, reader: Node) -> bool:
    targets = getattr(reader.parent, "targets", None)
    return bool(targets) and not any(reads_of(project, target) for target in targets or [])


def _sole_read(job: Job, reader: Node) -> Node | None:
    """The one read of a reader that is made and used on the spot."""
    targets = getattr(reader.parent, "targets", [])
    if len(targets) != 1 or not isinstance(targets[0], ast.Name | ast.Attribute):
        return None
    uses = reads_of(job.project, targets[0])
    if len(uses) != 1 or tuple(destinations(job.project, reader)) != tuple(uses):
        return None
    alone = tuple(origins(job.project, uses[0])) == (reader,)
    return uses[0].parent.parent if alone and scope_of(uses[0]) is scope_of(reader) else None


def check_unchanged(call: Node, until: Node | None) -> None:
    """The arguments of `call` are about to be evaluated later, at `until` if that is known."""
    bindings = flow_of(scope_of(call)).bindings
    for name in (node for part in [*call.args, *call.keywords] for node in ast.walk(part)):
        for binding in bindings.get(ast.unparse(name), []):
            if position(call) < position(binding) and (not until or binding.lineno < until.lineno):
                raise Declined(binding, f"{ast.unparse(name)} changes after it configured a queue")


def _key_is_used(project: Project, read: Node) -> bool:
    if isinstance(read.parent, ast.Subscript):
        return getattr(read.parent.slice, "value", None) != 1
    targets = getattr(read.parent, "targets", [])
    if len(targets) != 1 or not isinstance(targets[0], SEQUENCES) or len(targets[0].elts) != 2:
        return True
    key: Node = targets[0].elts[0]
    if is_set_from_outside(key):
        owners = set(origins(project, key.value))
        others = (each for each in attributes_named(project, key.attr, key) if each is not key)
        return any(owners.intersection(origins(project, each.value)) for each in others)
    return not isinstance(key, ast.Name | ast.Attribute) or bool(reads_of(project, key))


def _rewrite_read(job: Job, read: Node, is_shared: bool, keys: bool | None) -> list[Edit]:
    given = arguments(read)
    keys = _key_is_used(job.project, read) if keys is None else keys
    readers = stages_of(job.project, read.func.value)
    whole = {job.construct(reader) for reader in readers} & {"WholeFileReader", "IdentityReader"}
    count = given.get("num_records")
    if count is not None:
        check_is_constant(job.project, count, "num_records")
        if whole:
            raise Declined(read, f"read_up_to is used with a {whole.pop()}")
    method = "flat_map({})"
    if "readers" in given:
        method = f"interleave({{}}, cycle_length={code_of(given['readers'])})"
    lines: list[str] = []
    if is_shared:
        function = operand(read.func.value)
        if count is not None:
            path = unclashed("path", function, code_of(count))
            function = f"lambda {path}: {function}({path}).batch({code_of(count)})"
    elif whole:
        method = "map({})"
        contents = "__tf__.io.read_file" if whole == {"WholeFileReader"} else "__tf__.identity"
        function = f"lambda path: (path, {contents}(path))" if keys else contents
    else:
        check_unchanged(readers[0], read)
        lines, function = _per_file(job, readers[0], keys, count)
    dataset = temporary("dataset")
    lines.append(f"{dataset} = {operand(given['queue'])}.{method.replace('{}', function, 1)}")
    if keys:
        return [edits.before(read, lines), edits.replace(read, element(dataset, "tuple", length=2))]
    value = element(dataset, "one")
    if isinstance(read.parent, ast.Subscript):
        return [edits.before(read, lines), edits.replace(read.parent, value)]
    target = text_of(read.parent.targets[0].elts[1])
    return [edits.replace_statement(read.parent, [*lines, f"{target} = {value}"])]


def _per_file(job: Job, reader: Node, keys: bool, count: Node | None) -> tuple[list[str], str]:
    """Statements, then an expression for the function that opens one file."""
    given = arguments(reader, job.construct(reader))
    code = [code_of(each) for each in [*given.values(), count] if each is not None]
    path = unclashed("path", *code)
    steps, records = records_of(reader, job.construct(reader), given, path, keys)
    if count is not None:
        records += f".batch({code_of(count)})"
    if steps or len(records) > 60:
        name = temporary("read_file")
        return ["", f"def {name}({path}):", *indented([*steps, f"return {records}"]), ""], name
    opener = records.removesuffix(f"({path})")
    return [], opener if "(" not in opener else f"lambda {path}: {records}"
