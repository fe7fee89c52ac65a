"""Training sets from local files, which the `freshet` command makes."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from freshet import _frames, _training
from freshet._frames import Frame, Kind
from freshet._routing import _varint
from freshet._training import Parts, Upload, Watcher
from freshet._values import Time
from freshet.errors import BadInput, FreshetError
from freshet.v1 import training_pb2 as pb

File = str | os.PathLike[str]


def training_set_from_files(
    service: str,
    rows: Frame | None = None,
    *,
    pipeline: File,
    inputs: Mapping[str, File | Frame | Sequence[File | Frame]],
    time_column: str | None = None,
    start: Time | None = None,
    end: Time | None = None,
    frames: Kind = "pandas",
    progress: Watcher = True,
    options: Sequence[str] = (),
    command: File = "freshet",
) -> Any:
    """As `Client.training_set`, but from files or DataFrames of events, by source. It needs a JDK, and no server.

    `pipeline` is as for the command's `--pipeline`, and `options` has more of its options, such as `--date-order=dmy`.
    """
    program = shutil.which(command)
    if program is None:
        raise FreshetError(
            f"there is no command {os.fspath(command)!r}; put Freshet's on PATH, or name it in `command`"
        )
    upload = Upload(service, rows, time_column, start, end)
    with tempfile.TemporaryDirectory(prefix="freshet-") as folder:
        arguments = [program, "training-pipe", f"--pipeline={os.fspath(pipeline)}", *options]
        for source, given in inputs.items():
            for events in given if isinstance(given, list | tuple) else [given]:
                arguments.append(f"--input={source}={_file_of(events, Path(folder, f'{len(arguments)}.parquet'))}")
        return _training.whole(_training.tables(_run(arguments, upload, Path(folder)), progress), rows, frames)


def _file_of(events: Any, spare: Path) -> str:
    if isinstance(events, str | os.PathLike):
        return str(os.fspath(events))
    _frames.require("pyarrow.parquet", "pandas").write_table(_frames.to_arrow(events), spare)
    return str(spare)


def _run(arguments: list[str], upload: Upload, folder: Path) -> Parts:
    log = folder / "errors"
    with log.open("wb") as errors:
        process = subprocess.Popen(arguments, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
    assert process.stdin and process.stdout
    with process, open(process.stdout.fileno(), "rb", closefd=False) as output:
        try:
            _write(process.stdin, upload.first)
            while (part := _read(output)) is not None:
                if part.HasField("wanted"):
                    for message in upload.rest(part.wanted.columns[:]):
                        if process.poll() is None:
                            _write(process.stdin, message)
                    process.stdin.close()
                yield part
            process.wait()
        finally:
            process.terminate()
    if process.returncode != 0:
        raise BadInput(log.read_text(errors="replace").strip() or f"the command ended with {process.returncode}")


def _write(pipe: IO[bytes], message: pb.TrainingSetRequest) -> None:
    data = memoryview(_varint(message.ByteSize()) + message.SerializeToString())
    # A command that has stopped says why on standard error.
    with suppress(BrokenPipeError):
        while data:
            data = data[pipe.write(data) :]


def _read(pipe: IO[bytes]) -> pb.TablePart | None:
    size = shift = 0
    while byte := pipe.read(1):
        size |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            data = pipe.read(size)
            return pb.TablePart.FromString(data) if len(data) == size else None
    return None
