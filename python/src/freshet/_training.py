"""Long tables, which an instance or the `freshet` command sends in parts."""

import queue
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

import grpc
import pyarrow as pa

from freshet import _frames, _tables, _values
from freshet._connection import Connection
from freshet._frames import Kind
from freshet._routing import Call
from freshet._values import Time
from freshet.errors import BadInput, _warn
from freshet.results import Progress
from freshet.v1 import training_pb2 as pb

Watcher = bool | Callable[[Progress], None]
"""Whether to show progress on standard error, or what to tell it to."""

Parts = Generator[pb.TablePart, None, None]
Tables = Generator[pa.Table, None, None]

_VALUES_IN_A_MESSAGE = 20_000
_MESSAGE_BYTES = 512 << 10
_QUIET_SECONDS = 2
_FOR_EVER = 365 * 86_400.0


class Upload:
    """The messages that ask for a training set: its start, and then the columns of the rows that are wanted."""

    def __init__(
        self,
        service: str,
        rows: Any,
        time_column: str | None,
        start: Time | None,
        end: Time | None,
        labels_as_of: Time | None = None,
        from_scores: bool = False,
    ) -> None:
        if not isinstance(service, str):
            raise BadInput(f"a training set is of a service, so give its name, not {service!r:.60}")
        self.rows = rows
        columns = [] if rows is None else list(_frames.columns_of(rows))
        if rows is not None and not columns:
            raise BadInput("the frame has no columns")
        asked = pb.TrainingSetRequest.Start(
            service=service,
            columns=columns,
            rows=0 if rows is None else len(rows),
            time_column=time_column,
            labels_as_of=_values.optional_timestamp(labels_as_of),
            from_scores=from_scores,
        )
        self.first = pb.TrainingSetRequest(start=_values.during(asked, start, end))

    def rest(self, wanted: list[str]) -> Iterator[pb.TrainingSetRequest]:
        step = _VALUES_IN_A_MESSAGE // max(1, len(wanted))
        for start in range(0, len(self.rows), step):
            message, size = pb.TrainingSetRequest(), 0
            for record in _frames.records(_frames.part(self.rows, start, step), wanted):
                row = message.rows.add()
                _values.fill(row, record)
                size += row.ByteSize()
                if size > _MESSAGE_BYTES:
                    yield message
                    message, size = pb.TrainingSetRequest(), 0
            yield message


class _Sender:
    """Feeds one call. gRPC iterates over it on a thread of its own, and would only log its failure."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.wanted: queue.SimpleQueue[list[str] | None] = queue.SimpleQueue()
        self.failure: Exception | None = None

    def messages(self) -> Iterator[pb.TrainingSetRequest]:
        yield self.upload.first
        if self.upload.rows is not None and (wanted := self.wanted.get()) is not None:
            try:
                yield from self.upload.rest(wanted)
            except Exception as failure:  # noqa: BLE001 - it is raised on the caller's thread.
                self.failure = failure


def from_server(connection: Connection, request: Upload | pb.ListLabelsRequest, seconds: float | None) -> Parts:
    """Closing it cancels the call. Another instance is tried only while no row has come."""
    method = "Training.TrainingSet" if isinstance(request, Upload) else "Training.ListLabels"
    deadline = time.monotonic() + (seconds or _FOR_EVER)
    for attempt in connection.router.attempts(Call(method, request), seconds or _FOR_EVER):
        sender = _Sender(request) if isinstance(request, Upload) else None
        stream = connection.method(attempt.address, method)(
            sender.messages() if sender else request, deadline - time.monotonic(), connection.metadata
        )
        try:
            for part in stream:
                attempt.last |= part.table.rows > 0
                if sender and part.HasField("wanted"):
                    sender.wanted.put(part.wanted.columns[:])
                yield part
            return
        except grpc.RpcError as failure:
            if sender and sender.failure:
                raise sender.failure from None
            attempt.last |= time.monotonic() >= deadline
            connection.router.failed(attempt, failure)
        finally:
            stream.cancel()
            if sender:
                sender.wanted.put(None)


def tables(parts: Parts, watcher: Watcher) -> Tables:
    """Those with rows, or else one without."""
    line = _ProgressLine()
    watch = watcher if callable(watcher) else line.show if watcher else lambda _: None
    empty, rows = None, 0
    with closing(parts), closing(line):
        for part in parts:
            if part.HasField("progress"):
                progress = part.progress
                watch(Progress(progress.phase, progress.done, progress.total or None, progress.unit))
            elif part.HasField("warning"):
                line.close()
                _warn(part.warning)
            elif part.table.rows:
                rows += part.table.rows
                yield _tables.of_message(part.table)
            elif part.HasField("table"):
                empty = part.table
    if not rows and empty is not None:
        yield _tables.of_message(empty)


def whole(parts: Iterable[pa.Table], rows: Any, kind: Kind) -> Any:
    table = _tables.concatenate(list(parts))
    return _frames.convert(table, kind) if rows is None else _frames.beside(rows, table)


def batches(parts: Tables, rows: Any, kind: Kind) -> Generator[Any, None, None]:
    start = 0
    with closing(parts):
        for table in parts:
            yield whole([table], None if rows is None else _frames.part(rows, start, table.num_rows), kind)
            start += table.num_rows


class _ProgressLine:
    """One line that rewrites itself, in a terminal or a notebook. A short call shows none."""

    def __init__(self) -> None:
        self._from = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def show(self, progress: Progress) -> None:
        if time.monotonic() >= self._from:
            count = f" {progress.done:,}" if progress.done else ""
            total = f" of {progress.total:,}" if progress.total and progress.done else ""
            text = f"{progress.phase}{count}{total} {progress.unit}"
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._width:
            print(file=sys.stderr)
            self._width = 0
