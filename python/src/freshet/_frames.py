"""The three kinds of DataFrame. The caller's own columns are never converted, so they come back as they were."""

import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, Literal, Protocol

import pyarrow as pa

from freshet.errors import BadInput

Kind = Literal["pandas", "polars", "arrow"]

_DOUBLE, _INTEGER, _BOOLEAN = pa.float64(), pa.int64(), pa.bool_()


class Frame(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...

    @property
    def shape(self) -> Any: ...


def require(module: str, extra: str) -> Any:
    try:
        return sys.modules.get(module) or importlib.import_module(module)
    except ModuleNotFoundError as absent:
        raise ModuleNotFoundError(f"this needs {absent.name}, which comes with 'freshet[{extra}]'") from absent


def kind_of(rows: object) -> Kind | None:
    """None for anything but a frame."""
    if isinstance(rows, dict | list):
        return None
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return "arrow"
    for parent in type(rows).__mro__:
        package = parent.__module__.partition(".")[0]
        if parent.__name__ == "DataFrame" and package in ("pandas", "polars"):
            return "pandas" if package == "pandas" else "polars"
    return None


def require_kind(rows: object) -> Kind:
    kind = kind_of(rows)
    if kind is None:
        raise BadInput(f"expected a pandas or Polars DataFrame, or an Arrow table, but got {type(rows).__name__}")
    return kind


def columns_of(frame: Any) -> dict[str, Any]:
    """By name. The named levels of a pandas index count too."""
    kind = require_kind(frame)
    labels = list(frame.column_names if kind == "arrow" else frame.columns)
    if len(set(map(str, labels))) < len(labels):
        raise BadInput(f"the frame has a column twice, among {labels}")
    columns = {str(label): frame[label] for label in labels}
    if kind == "pandas":
        levels = [level for level in frame.index.names if level is not None and str(level) not in columns]
        columns |= {str(level): frame.index.get_level_values(level) for level in levels}
    return columns


def values_of(column: Any) -> list[Any]:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        array = column
    elif hasattr(column, "to_arrow"):
        if str(column.dtype) in ("Int128", "UInt128", "Object"):
            return list(column.to_list())
        array = column.to_arrow()
    elif column.dtype.kind == "M" or str(column.dtype).lower() == "float32":
        array = pa.array(column, from_pandas=True)
    else:
        return list(column.tolist())
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz and "UTC"), safe=False)
    elif pa.types.is_float32(array.type):
        # Through text, so that 0.1 arrives as 0.1, as it would in JSON.
        array = array.cast(pa.string()).cast(pa.float64())
    return list(array.to_pylist())


def missing_in(column: Any) -> list[int]:
    """The places of its nulls and NaNs."""
    if hasattr(column, "isna"):
        return list(require("numpy", "pandas").flatnonzero(column.isna()).tolist())
    array = column if isinstance(column, pa.Array | pa.ChunkedArray) else column.to_arrow()
    return list(require("numpy", "pandas").flatnonzero(array.is_null(nan_is_null=True)).tolist())


def records(frame: Any, names: Iterable[str] | None = None) -> Iterator[dict[str, Any]]:
    columns = columns_of(frame)
    chosen = list(columns if names is None else names)
    if not chosen:
        return ({} for _ in range(len(frame)))
    return (
        dict(zip(chosen, values, strict=True))
        for values in zip(*(values_of(columns[name]) for name in chosen), strict=True)
    )


def part(frame: Any, start: int, length: int) -> Any:
    if start == 0 and length >= len(frame):
        return frame
    return frame.iloc[start : start + length] if kind_of(frame) == "pandas" else frame.slice(start, length)


def take(frame: Any, places: Sequence[int]) -> Any:
    if kind_of(frame) == "polars":
        return frame[list(places)]
    return frame.take(list(places) if kind_of(frame) == "pandas" else pa.array(places, pa.int64()))


def convert(table: pa.Table, kind: Kind) -> Any:
    if kind == "arrow":
        return table
    if kind == "polars":
        return require("polars", "polars").from_arrow(table)
    if kind != "pandas":
        raise BadInput(f"a frame is 'pandas', 'polars' or 'arrow', not {kind!r}")
    return _to_pandas({}, table, None)


def _to_pandas(own: dict[Any, Any], table: pa.Table, index: Any) -> Any:
    """In one step, since each that pandas takes costs more than a read."""
    pandas = require("pandas", "pandas")
    for name, column in zip(table.column_names, table.columns, strict=True):
        own[name] = _for_pandas(column, pandas, index)
    return pandas.DataFrame(own, index=index, copy=False)


def _for_pandas(column: pa.ChunkedArray, pandas: Any, index: Any) -> Any:
    kind = column.type
    if kind == _DOUBLE:
        return column.to_numpy().copy()
    if kind in (_INTEGER, _BOOLEAN):
        # NumPy's integers cannot be missing, and its floats would round a 64-bit id.
        masked = pandas.arrays.IntegerArray if kind == _INTEGER else pandas.arrays.BooleanArray
        if column.null_count:
            return masked(column.fill_null(pa.scalar(0).cast(kind)).to_numpy().copy(), column.is_null().to_numpy())
        return masked(column.to_numpy().copy(), require("numpy", "pandas").zeros(len(column), bool))
    if pa.types.is_map(kind) or pa.types.is_list(kind):
        return pandas.Series(plain_values(column), index=index, dtype=object)
    series = column.to_pandas()
    return series if index is None else series.set_axis(index)


def plain_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    values: list[Any] = column.to_pylist()
    return [None if items is None else dict(items) for items in values] if pa.types.is_map(column.type) else values


def to_arrow(frame: Any) -> pa.Table:
    kind = require_kind(frame)
    if kind == "pandas":
        return pa.table({name: _from_pandas(column) for name, column in columns_of(frame).items()})
    return frame.to_arrow() if kind == "polars" else pa.table(frame)


def _from_pandas(column: Any) -> pa.Array:
    """Values of mixed kinds become text, which is read as a file's is. Arrow would put all times in the first's zone."""
    if column.dtype != object or not any(isinstance(value, date) for value in column):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(column, from_pandas=True)
    texts = [value.isoformat() if isinstance(value, date) else str(value) for value in column]
    return pa.array([None if absent else text for text, absent in zip(texts, column.isna(), strict=True)], pa.string())


def beside(frame: Any, table: pa.Table) -> Any:
    """The frame's columns and then the table's.

    A column of the frame that the table repeats stands once. One that only shares a name gets the prefix `row_`.
    """
    kind = require_kind(frame)
    own = list(frame.column_names if kind == "arrow" else frame.columns)
    clashes = [name for name in table.column_names if name in own]
    echoed = [name for name in clashes if table.field(name).metadata]
    renamed: dict[str, str] = {}
    for name in set(clashes) - set(echoed):
        renamed[name] = name
        while renamed[name] in own + table.column_names:
            renamed[name] = "row_" + renamed[name]
    return _join(_without(frame, kind, echoed, renamed) if clashes else frame, kind, table)


def _without(frame: Any, kind: Kind, dropped: list[str], renamed: Mapping[str, str]) -> Any:
    if kind == "pandas":
        return frame.drop(columns=dropped).rename(columns=renamed)
    if kind == "polars":
        return frame.drop(dropped).rename(renamed)
    return pa.table(frame).drop_columns(dropped).rename_columns(dict(renamed))


def _join(frame: Any, kind: Kind, table: pa.Table) -> Any:
    if kind == "pandas":
        return _to_pandas({label: column.copy() for label, column in frame.items()}, table, frame.index)
    added = convert(table, kind)
    if kind == "polars":
        return frame.hstack(added) if frame.width else added
    return pa.Table.from_arrays(frame.columns + added.columns, schema=pa.schema([*frame.schema, *added.schema]))
