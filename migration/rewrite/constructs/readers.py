"""A reader becomes a function from a file name to that file's records."""

import ast

from migration.rewrite.analysis.dependencies import is_set_from_outside, stages_of
from migration.rewrite.analysis.modules import attributes_named
from migration.rewrite.analysis.structure import parts_of
from migration.rewrite.analysis.values import destinations, origins, reads_of
from migration.rewrite.analysis.vocabulary import READERS, READS, api_of
from migration.rewrite.chains import chain, unclashed
from migration.rewrite.constructs.file_formats import Needs, records_of
from migration.rewrite.constructs.settings import count_of
from migration.rewrite.draft import Declined, Draft, Element
from migration.rewrite.job import Job
from migration.rewrite.safety.arguments import check_is_constant, check_unchanged
from migration.rewrite.statements import removal
from tf1_queues.source import edits
from tf1_queues.source.file import parent
from tf1_queues.source.snippets import as_operand, code_of, indented, text_of
from tf1_queues.source.splicing import Edit
from tf1_queues.source.syntax import (
    Variable,
    argument,
    call_taking,
    items_of,
    receiver_of,
    scope_of,
    statement_of,
    targets_of,
)

_FIELDS = {"key": 0, "keys": 0, "value": 1, "values": 1}


def index_a_field(job: Job) -> bool:
    """Write `result.value` as `result[1]`, since a dataset's element is a plain tuple."""
    project, reads = job.project, job.calls(READS)
    for end in (end for read in reads for end in destinations(project, read)):
        if isinstance(field := parent(end), ast.Attribute):
            if field.attr not in _FIELDS or not set(reads).issuperset(origins(project, end)):
                raise Declined(field, "the reader's result is used as a named tuple")
            indexed = f"{as_operand(field.value)}[{_FIELDS[field.attr]}]"
            project.apply([edits.replace(field, indexed)])
            return True
    return False


def rewrite_readers(job: Job) -> None:
    project = job.project
    readers, reads = job.calls(READERS), job.calls(READS)
    for reader in [] if reads else readers:
        if not _is_never_used(project, reader):
            # Code that cannot be seen from here may call its `read`.
            raise Declined(reader, "the reader is handed on, and no read of it can be seen")
    shared = {reader for reader in readers if not _is_read_on_the_spot(project, reader)}
    # Readers that travel in variables must all give the same kind of record.
    shared_reads = [r for r in reads if shared.intersection(stages_of(project, receiver_of(r)))]
    shared_keys = any(_key_is_used(project, read) for read in shared_reads)
    changes, unused = [], []
    for reader in readers:
        if reader not in shared or _is_never_used(project, reader):
            unused.append(statement_of(reader))
        else:
            check_unchanged(reader, None)
            changes += edits.replace_after(reader, *_per_file(job, reader, shared_keys, None))
    for read in reads:
        is_shared = read in shared_reads
        keys = shared_keys if is_shared else _key_is_used(project, read)
        changes += _rewrite_read(job, read, is_shared, keys)
    project.apply([*changes, *removal(unused)])


def _is_never_used(project: Draft, reader: ast.Call) -> bool:
    unread = [isinstance(t, Variable) and not reads_of(project, t) for t in targets_of(reader)]
    return bool(unread) and all(unread)


def _is_read_on_the_spot(project: Draft, reader: ast.Call) -> bool:
    """Whether the reader has one read, in the scope that makes it."""
    targets = targets_of(reader)
    if len(targets) != 1 or not isinstance(targets[0], Variable):
        return False
    uses = reads_of(project, targets[0])
    if len(uses) != 1 or destinations(project, reader) != uses:
        return False
    return origins(project, uses[0]) == (reader,) and scope_of(uses[0]) is scope_of(reader)


def _key_is_used(project: Draft, read: ast.Call) -> bool:
    match parent(read):
        case ast.Subscript(slice=ast.Constant(value=1)):
            return False
        case ast.Assign(targets=[ast.Tuple(elts=[key, _]) | ast.List(elts=[key, _])]):
            if is_set_from_outside(key):
                owners = set(origins(project, key.value))
                others = (a for a in attributes_named(project, key.attr, key) if a is not key)
                return any(owners.intersection(origins(project, a.value)) for a in others)
            return not isinstance(key, Variable) or bool(reads_of(project, key))
    return True


def _is_parsed_as_numbers(project: Draft, read: ast.Call) -> bool:
    """Whether its lines go only to parsers that fail on a carriage return inside one."""
    match parent(read):
        case ast.Subscript(slice=ast.Constant(value=1)) as line:
            ends = destinations(project, line)
        case ast.Assign(targets=[ast.Tuple(elts=[_, target]) | ast.List(elts=[_, target])]):
            ends = destinations(project, target)
        case _:
            return False
    for call in map(call_taking, ends):
        defaults = (
            call and api_of(project, call) == "decode_csv" and argument(call, 1, "record_defaults")
        )
        is_number = api_of(project, call) in ("string_to_number", "to_number")
        if not (is_number or defaults and _holds_only_numbers(project, defaults)):
            return False
    return True


def _holds_only_numbers(project: Draft, value: ast.AST, depth: int = 0) -> bool:
    for origin in origins(project, value):
        match origin:
            case ast.Constant(value=int() | float()):
                continue
            case ast.UnaryOp(operand=part) | ast.BinOp(left=ast.List() as part, op=ast.Mult()):
                parts = [part]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                parts = [left, right]
            case ast.List() | ast.Tuple() | ast.ListComp() if listed := parts_of(project, origin):
                parts = listed
            case _:
                return False
        if depth > 6 or not all(_holds_only_numbers(project, p, depth + 1) for p in parts):
            return False
    return True


def _rewrite_read(job: Job, read: ast.Call, is_shared: bool, keys: bool) -> list[Edit]:
    project, given = job.project, job.arguments(read)
    readers = stages_of(project, receiver_of(read))
    whole = {job.construct(reader) for reader in readers} & {"WholeFileReader", "IdentityReader"}
    count = given.get("num_records")
    if count is not None:
        check_is_constant(project, count, "num_records")
        if whole:
            raise Declined(read, f"read_up_to is used with a {min(whole)}")
    lines: list[str] = []
    if is_shared:
        function = as_operand(receiver_of(read))
        if count is not None:
            path = unclashed("path", function, code_of(count))
            function = f"lambda {path}: {function}({path}).batch({count_of(project, count)})"
    elif whole:
        contents = "__tf__.io.read_file" if whole == {"WholeFileReader"} else "__tf__.identity"
        function = f"lambda path: (path, {contents}(path))" if keys else contents
    else:
        check_unchanged(readers[0], read)
        lines, function = _per_file(job, readers[0], keys, count)
    step = f"flat_map({function})"
    if whole and not is_shared:
        step = f"map({function})"
    elif "readers" in given:
        step = f"interleave({function}, cycle_length={code_of(given['readers'])})"
    dataset = project.temporary("dataset")
    steps = [step, *job.after_read.get(job.site(read), [])]
    lines += chain(dataset, as_operand(given["queue"]), steps)
    value = job.element(read, dataset, Element("tuple", length=2) if keys else Element("one"))
    if keys or isinstance(parent(read), ast.Subscript):
        return edits.replace_after(read if keys else parent(read), lines, value)
    target = text_of(items_of(targets_of(read)[0])[1])
    return [edits.replace_statement(read, [*lines, f"{target} = {value}"])]


def _per_file(
    job: Job, reader: ast.Call, keys: bool, count: ast.expr | None
) -> tuple[list[str], str]:
    """Statements, then an expression for the function that opens one file."""
    given = job.arguments(reader)
    path = unclashed("path", *(code_of(each) for each in [*given.values(), count] if each))
    reads = (r for r in job.calls(READS) if reader in stages_of(job.project, receiver_of(r)))
    is_numeric = all(_is_parsed_as_numbers(job.project, read) for read in reads)
    needs = Needs(keys, exact_text=not is_numeric, no_python=job.project.loads_graphs)
    steps, records = records_of(reader, job.construct(reader), given, path, needs)
    if count is not None:
        records += f".batch({count_of(job.project, count)})"
    if steps or len(records) > 60:
        name = job.project.temporary("read_file")
        return ["", f"def {name}({path}):", *indented([*steps, f"return {records}"]), ""], name
    opener = records.removesuffix(f"({path})")
    return [], opener if "(" not in opener else f"lambda {path}: {records}"
