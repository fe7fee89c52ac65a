"""Makes Arrow tables, from the server's columns or from plain values."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from freshet import _frames, _values
from freshet.v1 import freshet_pb2 as pb

TIME = pa.timestamp("ms", "UTC")
STATUSES = pa.map_(pa.string(), pa.string())
_MOST_DIGITS = 38
# Marks a feature that repeats a column of the caller's frame.
_ECHO = {"echo": "true"}
_PACKED = {
    pb.Column.INT64: pa.int64(),
    pb.Column.DOUBLE: pa.float64(),
    pb.Column.TIME: TIME,
    pb.Column.BOOLEAN: pa.uint8(),
}
_WITHOUT_VALUES = {
    pb.Column.STRING: pa.string(),
    pb.Column.DECIMAL: pa.decimal128(_MOST_DIGITS, 0),
    pb.Column.LIST: pa.list_(pa.null()),
    pb.Column.COUNTS: pa.map_(pa.string(), pa.int64()),
    pb.Column.NUMBERS: pa.map_(pa.string(), pa.null()),
}


def of_message(table: pb.Table) -> pa.Table:
    arrays = [_array_of(column, table.rows) for column in table.columns]
    fields = [
        pa.field(column.name, array.type, metadata=_ECHO if column.echo else None)
        for column, array in zip(table.columns, arrays, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def _array_of(column: pb.Column, rows: int) -> pa.Array:
    if column.values or column.type in _WITHOUT_VALUES:
        values = [_values.plain(value) for value in column.values]
        if any(value is not None and value != {} for value in values):
            return of_values(values)
        return pa.array(values, _WITHOUT_VALUES[column.type])
    present = pa.py_buffer(column.present) if column.present else None
    packed = pa.py_buffer(column.packed)
    if column.type == pb.Column.VECTOR:
        elements = pa.Array.from_buffers(pa.float32(), rows * column.width, [None, packed])
        return pa.Array.from_buffers(pa.list_(pa.float32(), column.width), rows, [present], children=[elements])
    array = pa.Array.from_buffers(_PACKED[column.type], rows, [present, packed])
    return array.cast(pa.bool_()) if column.type == pb.Column.BOOLEAN else array


def statuses_of(table: pb.Table) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = [{} for _ in range(table.rows)]
    for column in table.columns:
        name = column.name
        for row, status in zip(rows, column.statuses, strict=False):
            if status:
                row[name] = _values.status_name(status)
    return rows


def of_values(values: Sequence[Any]) -> pa.Array:
    """The array that holds some values exactly."""
    kinds = set(map(type, values))
    if dict in kinds:
        items = [item for value in values if value for item in value.items()]
        offsets, count = [], 0
        for value in values:
            offsets.append(None if value is None else count)
            count += len(value or ())
        return pa.MapArray.from_arrays(
            pa.array([*offsets, count], pa.int32()),
            pa.array([name for name, _ in items], pa.string()),
            of_values([value for _, value in items]),
        )
    if Decimal in kinds:
        array = pa.array([None if value is None else Decimal(value) for value in values])
        fits = array.type.precision <= _MOST_DIGITS
        return array.cast(pa.decimal128(_MOST_DIGITS, array.type.scale)) if fits else array
    array = pa.array(values)
    return array.cast(TIME, safe=False) if pa.types.is_timestamp(array.type) else array


def of_records(records: Sequence[Mapping[str, Any]], first: Mapping[str, pa.DataType]) -> pa.Table:
    """A column for each name that any record has. Some come first, and have their types even if there is no record."""
    names = dict.fromkeys([*first, *(name for record in records for name in record)])
    columns = {name: [record.get(name) for record in records] for name in names}
    return pa.table(
        {
            name: pa.array(values, first[name]) if name in first else of_values(values)
            for name, values in columns.items()
        }
    )


def of_features(rows: Sequence[Mapping[str, Any]], features: Sequence[Mapping[str, Any]]) -> pa.Table:
    """With the types of the catalog's features. While a scorer's features change, the rows may have others."""
    known = {feature["name"]: feature for feature in features}
    fields, arrays = [], []
    for name in dict.fromkeys(name for row in rows or [known] for name in row):
        values = [row.get(name) for row in rows]
        kind = known[name]["type"] if name in known else ""
        if kind.startswith("vector["):
            arrays.append(pa.array(values, pa.list_(pa.float32(), int(kind[7:-1]))))
        elif kind and all(value is None for value in values):
            number = getattr(pb.Column, kind.upper())
            arrays.append(pa.array(values, pa.bool_() if kind == "boolean" else (_PACKED | _WITHOUT_VALUES)[number]))
        else:
            arrays.append(of_values(values))
        fields.append(pa.field(name, arrays[-1].type, metadata=_ECHO if kind and known[name]["is_field"] else None))
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def concatenate(tables: Sequence[pa.Table]) -> pa.Table:
    """A decimal's scale and a list's type show only in their values, so they can differ between parts."""
    filled = [table for table in tables if table.num_rows] or tables[:1]
    if len(filled) == 1:
        return filled[0]
    arrays = []
    for place in range(filled[0].num_columns):
        chunks = [chunk for table in filled for chunk in table.column(place).chunks]
        alike = all(chunk.type == chunks[0].type for chunk in chunks)
        arrays.append(
            pa.chunked_array(chunks)
            if alike
            else of_values([v for chunk in chunks for v in _frames.plain_values(chunk)])
        )
    fields = [field.with_type(array.type) for field, array in zip(filled[0].schema, arrays, strict=True)]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))
