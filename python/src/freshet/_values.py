"""Between Python's values and the messages'."""

import enum
import math
import numbers
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from freshet.errors import BadInput
from freshet.results import Row
from freshet.v1 import freshet_pb2 as pb

Time = datetime | date | str
"""An instant. Without a zone it is in UTC."""

_Request = TypeVar("_Request")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_STATUSES = {number: name for name, number in pb.Status.items()}
_PLAIN = frozenset({"number", "integer", "text", "boolean"})


def fill(fields: pb.Fields, values: Mapping[str, Any]) -> None:
    """Puts an event, or an entity's keys, into a message."""
    if type(values) is not dict and not isinstance(values, Mapping):
        raise BadInput(f"expected a dict, such as {{'card_id': 7}}, but got {type(values).__name__} {values!r:.60}")
    out = fields.fields
    for name, value in values.items():
        put(out[str(name)], value)


def put(out: pb.Value, value: Any) -> None:
    """Sets a value, or leaves it unset for each of the ways to say that it is missing."""
    kind = type(value)
    if kind is int and -(2**63) <= value < 2**63:
        out.integer = value
    elif kind is str:
        out.text = value
    elif kind is float:
        if not math.isnan(value):
            out.number = value
    elif kind is bool:
        out.boolean = value
    elif value is not None and kind.__name__ not in ("NAType", "NaTType"):
        _put_other(out, value)


def _put_other(out: pb.Value, value: Any) -> None:
    if isinstance(value, datetime) and value.utcoffset() is not None:
        out.time.CopyFrom(timestamp(value))
    elif isinstance(value, date):
        # As text, it is read in the zone that its source declares, as in a file.
        out.text = value.isoformat()
    elif isinstance(value, enum.Enum):
        out.text = value.name
    elif type(value) is int or isinstance(value, Decimal):
        if not Decimal(value).is_nan():
            out.decimal = format(Decimal(value), "f")
    elif isinstance(value, str | uuid.UUID):
        out.text = str(value)
    elif isinstance(value, Mapping):
        out.object.SetInParent()
        fill(out.object, value)
    elif hasattr(value, "tolist"):
        put(out, _from_numpy(value))
    elif isinstance(value, list | tuple) and all(isinstance(element, numbers.Real) for element in value):
        out.vector.SetInParent()
        out.vector.elements.extend(value)
    else:
        # The server passes over a field that it does not need, and refuses an object where it needs a value.
        out.object.SetInParent()


def _from_numpy(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "datetime64":
        return value.astype("datetime64[ms]").tolist()
    # Through text, so that 0.1 arrives as 0.1, as it would in JSON.
    return float(str(value)) if kind in ("float32", "float16") else value.tolist()


def fill_filter(fields: pb.Fields, wanted: Mapping[str, Any]) -> None:
    """Unlike other fields, those of a filter may be collections, of which any value will do."""
    for name, given in wanted.items():
        given = _from_numpy(given) if hasattr(given, "tolist") else given
        values = fields.fields[name].list
        values.SetInParent()
        for value in given if isinstance(given, list | tuple | set | frozenset) else [given]:
            put(values.values.add(), value)


def timestamp(time: Time) -> Timestamp:
    given: Any = _from_numpy(time) if type(time).__name__ == "datetime64" else time
    try:
        moment = given if isinstance(given, datetime) else datetime.fromisoformat(str(given).strip())
        since = (moment if moment.utcoffset() is not None else moment.replace(tzinfo=UTC)) - _EPOCH
    except ValueError:
        raise BadInput(f"{time!r:.60} is not a time, such as '2024-05-01T12:00:00Z'") from None
    return Timestamp(seconds=since.days * 86_400 + since.seconds, nanos=since.microseconds * 1000)


def optional_timestamp(time: Time | None) -> Timestamp | None:
    return None if time is None else timestamp(time)


def during(request: _Request, start: Time | None, end: Time | None) -> _Request:
    """Sets a request's period. Its field `from` has a name that Python cannot spell."""
    for name, time in (("from", start), ("to", end)):
        if time is not None:
            getattr(request, name).CopyFrom(timestamp(time))
    return request


def instant(time: Timestamp) -> datetime:
    return _EPOCH + timedelta(seconds=time.seconds, microseconds=time.nanos // 1000)


def plain(value: pb.Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind is None:
        return None
    if kind in _PLAIN:
        return getattr(value, kind)
    if kind == "decimal":
        return Decimal(value.decimal)
    if kind == "time":
        return instant(value.time)
    if kind == "vector":
        return list(value.vector.elements)
    if kind == "list":
        return [plain(item) for item in value.list.values]
    return plain_fields(value.object)


def plain_fields(fields: pb.Fields) -> dict[str, Any]:
    return {name: plain(fields.fields[name]) for name in sorted(fields.fields)}


def status_name(number: int) -> str:
    return _STATUSES.get(number) or f"STATUS_{number}"


def row_of(names: Sequence[str], row: pb.Row | pb.ScoreResponse) -> Row:
    statuses = row.statuses
    lag = row.lag_ms
    return Row(
        dict(zip(names, map(plain, row.values), strict=True)),
        {name: status_name(statuses[name]) for name in names if name in statuses} if statuses else {},
        row.stale,
        None if lag < 0 else lag,
    )
