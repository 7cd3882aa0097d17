"""Runs a source's jobs in parallel, in order and in bounded memory, into the output."""

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from tf1_queues.findings import Finding
from tf1_queues.records.decoding import Decoder
from tf1_queues.records.writing.options import Options, StrPath
from tf1_queues.records.writing.output import Output
from tf1_queues.records.writing.problems import BadInputError, some
from tf1_queues.records.writing.rows import Job, Layout, Row


@dataclass(frozen=True)
class Written:
    """What a write made. `decode` maps one record of `files` to a dict of tensors."""

    files: tuple[str, ...]
    count: int
    compression: str
    decode: Callable[[Any], dict[str, Any]] = field(repr=False)
    classes: Mapping[str, int]
    skipped: tuple[Finding, ...]
    findings: tuple[Finding, ...]


@dataclass
class Source:
    jobs: Iterable[Job]
    total: int | None
    path: StrPath | None = None
    parallel: bool = True  # Threads only help while OpenCV does the work.
    classes: Mapping[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def run(source: Source, out: StrPath, options: Options) -> Written:
    records = _Records(source, options)
    with Output(out, options, source.path) as output, _progress(options.progress) as progress:
        converting = progress.add_task("Writing", total=source.total)
        arranging = progress.add_task("Arranging", visible=False)

        def arranged(done: int, total: int) -> None:
            progress.update(arranging, completed=done, total=total, visible=True)

        with closing(records.serialized(lambda: progress.advance(converting))) as stream:
            output.draft(stream, arranged)
        files = output.commit()
    findings = source.findings + records.findings()
    if len(files) < options.shards:
        message = f"wrote {len(files)} shards, not {options.shards}, so that none is empty"
        findings.append(Finding("note", "fewer-shards", message))
    if output.removed:
        removed = some([path.name for path in output.removed], 3)
        findings.append(Finding("note", "old-output", f"removed older output: {removed}"))
    for finding in findings:
        print(finding, file=sys.stderr)
    return Written(
        files=tuple(str(Path(file)) for file in files),
        count=records.count,
        compression=options.compression or "",
        decode=Decoder(records.layout.fields),
        classes=dict(source.classes),
        skipped=tuple(records.skipped),
        findings=tuple(findings),
    )


class _Records:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._first: dict[str, Finding] = {}
        self._repeats: Counter[str] = Counter()
        self.layout = Layout()
        self.skipped: list[Finding] = []
        self.count = 0

    def serialized(self, advance: Callable[[], None]) -> Generator[bytes, None, None]:
        workers = (self._options.workers or _default_workers()) if self._source.parallel else 1
        with closing(_in_order(self._source.jobs, workers)) as results:
            for position, (job, result) in enumerate(results):
                advance()
                place = (job.file or f"example {position}", job.line)
                try:
                    row = result()
                    data = self.layout.serialize(row)
                except BadInputError as error:
                    self._reject(error.at(*place))
                    continue
                for finding in row.findings:
                    first = replace(finding, file=place[0], line=place[1])
                    self._first.setdefault(finding.code, first)
                    self._repeats[finding.code] += 1
                self.count += 1
                yield data
        if not self.count:
            why = "every entry was bad" if self.skipped else "the source is empty"
            path = self._source.path
            raise BadInputError(f"nothing to write: {why}", file=os.fspath(path) if path else None)

    def _reject(self, error: BadInputError) -> None:
        if not self._options.skip_bad:
            fix = "; or ".join(filter(None, [error.finding.fix, "leave it out with --skip-bad"]))
            error.finding = replace(error.finding, fix=fix)
            raise error
        message = f"skipped: {error.finding.message}"
        skipped = replace(error.finding, severity="warning", message=message, fix="")
        self.skipped.append(skipped)
        print(skipped, file=sys.stderr)

    def findings(self) -> list[Finding]:
        """One finding of each sort, at its first place, however many records it concerns."""
        found = []
        for code, finding in self._first.items():
            more = self._repeats[code] - 1
            also = f" (and likewise in {more} more)" if more else ""
            found.append(replace(finding, message=finding.message + also))
        return found


def _in_order(
    jobs: Iterable[Job], workers: int
) -> Generator[tuple[Job, Callable[[], Row]], None, None]:
    if workers == 1:
        yield from ((job, job.build) for job in jobs)
        return
    pool = ThreadPoolExecutor(workers, thread_name_prefix="tf1-queues-write")
    window: deque[tuple[Job, Future[Row]]] = deque()
    try:
        for job in jobs:
            window.append((job, pool.submit(job.build)))
            if len(window) > 3 * workers:
                oldest, future = window.popleft()
                yield oldest, future.result
        yield from ((job, future.result) for job, future in window)
    finally:
        pool.shutdown(cancel_futures=True)


def _default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 16)


def _progress(wanted: bool) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=not (wanted and console.is_terminal),
        redirect_stdout=False,
    )
