from freshet.v1 import freshet_pb2 as _freshet_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TrainingSetRequest(_message.Message):
    __slots__ = ("start", "rows")
    class Start(_message.Message):
        __slots__ = ("service", "columns", "rows", "time_column", "to", "labels_as_of", "from_scores")
        SERVICE_FIELD_NUMBER: _ClassVar[int]
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        ROWS_FIELD_NUMBER: _ClassVar[int]
        TIME_COLUMN_FIELD_NUMBER: _ClassVar[int]
        FROM_FIELD_NUMBER: _ClassVar[int]
        TO_FIELD_NUMBER: _ClassVar[int]
        LABELS_AS_OF_FIELD_NUMBER: _ClassVar[int]
        FROM_SCORES_FIELD_NUMBER: _ClassVar[int]
        service: str
        columns: _containers.RepeatedScalarFieldContainer[str]
        rows: int
        time_column: str
        to: _timestamp_pb2.Timestamp
        labels_as_of: _timestamp_pb2.Timestamp
        from_scores: bool
        def __init__(self, service: _Optional[str] = ..., columns: _Optional[_Iterable[str]] = ..., rows: _Optional[int] = ..., time_column: _Optional[str] = ..., to: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., labels_as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., from_scores: bool = ..., **kwargs) -> None: ...
    START_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    start: TrainingSetRequest.Start
    rows: _containers.RepeatedCompositeFieldContainer[_freshet_pb2.Fields]
    def __init__(self, start: _Optional[_Union[TrainingSetRequest.Start, _Mapping]] = ..., rows: _Optional[_Iterable[_Union[_freshet_pb2.Fields, _Mapping]]] = ...) -> None: ...

class ListLabelsRequest(_message.Message):
    __slots__ = ("scorer", "as_of")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, scorer: _Optional[str] = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class TablePart(_message.Message):
    __slots__ = ("wanted", "progress", "warning", "table")
    class Wanted(_message.Message):
        __slots__ = ("columns",)
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        columns: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, columns: _Optional[_Iterable[str]] = ...) -> None: ...
    class Progress(_message.Message):
        __slots__ = ("phase", "done", "total", "unit")
        PHASE_FIELD_NUMBER: _ClassVar[int]
        DONE_FIELD_NUMBER: _ClassVar[int]
        TOTAL_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        phase: str
        done: int
        total: int
        unit: str
        def __init__(self, phase: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., unit: _Optional[str] = ...) -> None: ...
    WANTED_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    wanted: TablePart.Wanted
    progress: TablePart.Progress
    warning: str
    table: _freshet_pb2.Table
    def __init__(self, wanted: _Optional[_Union[TablePart.Wanted, _Mapping]] = ..., progress: _Optional[_Union[TablePart.Progress, _Mapping]] = ..., warning: _Optional[str] = ..., table: _Optional[_Union[_freshet_pb2.Table, _Mapping]] = ...) -> None: ...

class GetCatalogRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
