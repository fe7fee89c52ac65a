from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Status(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATUS_UNSPECIFIED: _ClassVar[Status]
    MISSING: _ClassVar[Status]
    UNAVAILABLE: _ClassVar[Status]
    LAGGING: _ClassVar[Status]
    EXPIRED: _ClassVar[Status]
    WARMING: _ClassVar[Status]
    BACKFILLING: _ClassVar[Status]
    TRUNCATED: _ClassVar[Status]
STATUS_UNSPECIFIED: Status
MISSING: Status
UNAVAILABLE: Status
LAGGING: Status
EXPIRED: Status
WARMING: Status
BACKFILLING: Status
TRUNCATED: Status

class Value(_message.Message):
    __slots__ = ("boolean", "integer", "number", "decimal", "text", "time", "vector", "object", "list")
    BOOLEAN_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    boolean: bool
    integer: int
    number: float
    decimal: str
    text: str
    time: _timestamp_pb2.Timestamp
    vector: Vector
    object: Fields
    list: Values
    def __init__(self, boolean: bool = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., decimal: _Optional[str] = ..., text: _Optional[str] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., vector: _Optional[_Union[Vector, _Mapping]] = ..., object: _Optional[_Union[Fields, _Mapping]] = ..., list: _Optional[_Union[Values, _Mapping]] = ...) -> None: ...

class Values(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Vector(_message.Message):
    __slots__ = ("elements",)
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    elements: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, elements: _Optional[_Iterable[float]] = ...) -> None: ...

class Fields(_message.Message):
    __slots__ = ("fields",)
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.MessageMap[str, Value]
    def __init__(self, fields: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class ReadFeaturesRequest(_message.Message):
    __slots__ = ("service", "features", "entities", "as_of", "after", "max_lag_ms", "as_table")
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    MAX_LAG_MS_FIELD_NUMBER: _ClassVar[int]
    AS_TABLE_FIELD_NUMBER: _ClassVar[int]
    service: str
    features: _containers.RepeatedScalarFieldContainer[str]
    entities: _containers.RepeatedCompositeFieldContainer[Fields]
    as_of: _timestamp_pb2.Timestamp
    after: str
    max_lag_ms: int
    as_table: bool
    def __init__(self, service: _Optional[str] = ..., features: _Optional[_Iterable[str]] = ..., entities: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., after: _Optional[str] = ..., max_lag_ms: _Optional[int] = ..., as_table: bool = ...) -> None: ...

class ReadFeaturesResponse(_message.Message):
    __slots__ = ("names", "rows", "table")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    rows: _containers.RepeatedCompositeFieldContainer[Row]
    table: Table
    def __init__(self, names: _Optional[_Iterable[str]] = ..., rows: _Optional[_Iterable[_Union[Row, _Mapping]]] = ..., table: _Optional[_Union[Table, _Mapping]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("rows", "columns")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    rows: int
    columns: _containers.RepeatedCompositeFieldContainer[Column]
    def __init__(self, rows: _Optional[int] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("name", "type", "width", "packed", "present", "values", "statuses", "echo")
    class Type(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TYPE_UNSPECIFIED: _ClassVar[Column.Type]
        BOOLEAN: _ClassVar[Column.Type]
        INT64: _ClassVar[Column.Type]
        DOUBLE: _ClassVar[Column.Type]
        DECIMAL: _ClassVar[Column.Type]
        STRING: _ClassVar[Column.Type]
        TIME: _ClassVar[Column.Type]
        VECTOR: _ClassVar[Column.Type]
        LIST: _ClassVar[Column.Type]
        COUNTS: _ClassVar[Column.Type]
        NUMBERS: _ClassVar[Column.Type]
    TYPE_UNSPECIFIED: Column.Type
    BOOLEAN: Column.Type
    INT64: Column.Type
    DOUBLE: Column.Type
    DECIMAL: Column.Type
    STRING: Column.Type
    TIME: Column.Type
    VECTOR: Column.Type
    LIST: Column.Type
    COUNTS: Column.Type
    NUMBERS: Column.Type
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STATUSES_FIELD_NUMBER: _ClassVar[int]
    ECHO_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: Column.Type
    width: int
    packed: bytes
    present: bytes
    values: _containers.RepeatedCompositeFieldContainer[Value]
    statuses: bytes
    echo: bool
    def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[Column.Type, str]] = ..., width: _Optional[int] = ..., packed: _Optional[bytes] = ..., present: _Optional[bytes] = ..., values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ..., statuses: _Optional[bytes] = ..., echo: bool = ...) -> None: ...

class Row(_message.Message):
    __slots__ = ("values", "statuses", "stale", "lag_ms")
    class StatusesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Status
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Status, str]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STATUSES_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    LAG_MS_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    statuses: _containers.ScalarMap[str, Status]
    stale: bool
    lag_ms: int
    def __init__(self, values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ..., statuses: _Optional[_Mapping[str, Status]] = ..., stale: bool = ..., lag_ms: _Optional[int] = ...) -> None: ...

class ScoreRequest(_message.Message):
    __slots__ = ("scorer", "event", "record", "after", "max_lag_ms", "explain", "baseline")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    MAX_LAG_MS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    event: Fields
    record: bool
    after: str
    max_lag_ms: int
    explain: bool
    baseline: Fields
    def __init__(self, scorer: _Optional[str] = ..., event: _Optional[_Union[Fields, _Mapping]] = ..., record: bool = ..., after: _Optional[str] = ..., max_lag_ms: _Optional[int] = ..., explain: bool = ..., baseline: _Optional[_Union[Fields, _Mapping]] = ...) -> None: ...

class ScoreResponse(_message.Message):
    __slots__ = ("id", "event_time", "score", "decision", "model", "late", "names", "values", "statuses", "token", "lag_ms", "stale", "fallback", "reasons", "shadow", "policy", "rules", "shadow_rules", "undecided_rules", "rollout", "explanation")
    class StatusesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Status
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Status, str]] = ...) -> None: ...
    class Explanation(_message.Message):
        __slots__ = ("baseline", "contributions", "baseline_values", "baseline_origin", "error", "unexplained")
        BASELINE_FIELD_NUMBER: _ClassVar[int]
        CONTRIBUTIONS_FIELD_NUMBER: _ClassVar[int]
        BASELINE_VALUES_FIELD_NUMBER: _ClassVar[int]
        BASELINE_ORIGIN_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        UNEXPLAINED_FIELD_NUMBER: _ClassVar[int]
        baseline: float
        contributions: _containers.RepeatedScalarFieldContainer[float]
        baseline_values: _containers.RepeatedCompositeFieldContainer[Value]
        baseline_origin: str
        error: float
        unexplained: str
        def __init__(self, baseline: _Optional[float] = ..., contributions: _Optional[_Iterable[float]] = ..., baseline_values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ..., baseline_origin: _Optional[str] = ..., error: _Optional[float] = ..., unexplained: _Optional[str] = ...) -> None: ...
    class Shadow(_message.Message):
        __slots__ = ("model", "score", "decision", "error")
        MODEL_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        DECISION_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        model: str
        score: float
        decision: str
        error: str
        def __init__(self, model: _Optional[str] = ..., score: _Optional[float] = ..., decision: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    EVENT_TIME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STATUSES_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    LAG_MS_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    SHADOW_RULES_FIELD_NUMBER: _ClassVar[int]
    UNDECIDED_RULES_FIELD_NUMBER: _ClassVar[int]
    ROLLOUT_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: Value
    event_time: _timestamp_pb2.Timestamp
    score: float
    decision: str
    model: str
    late: bool
    names: _containers.RepeatedScalarFieldContainer[str]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    statuses: _containers.ScalarMap[str, Status]
    token: str
    lag_ms: int
    stale: bool
    fallback: bool
    reasons: _containers.RepeatedScalarFieldContainer[str]
    shadow: ScoreResponse.Shadow
    policy: int
    rules: _containers.RepeatedScalarFieldContainer[str]
    shadow_rules: _containers.RepeatedScalarFieldContainer[str]
    undecided_rules: _containers.RepeatedScalarFieldContainer[str]
    rollout: bool
    explanation: ScoreResponse.Explanation
    def __init__(self, id: _Optional[_Union[Value, _Mapping]] = ..., event_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., score: _Optional[float] = ..., decision: _Optional[str] = ..., model: _Optional[str] = ..., late: bool = ..., names: _Optional[_Iterable[str]] = ..., values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ..., statuses: _Optional[_Mapping[str, Status]] = ..., token: _Optional[str] = ..., lag_ms: _Optional[int] = ..., stale: bool = ..., fallback: bool = ..., reasons: _Optional[_Iterable[str]] = ..., shadow: _Optional[_Union[ScoreResponse.Shadow, _Mapping]] = ..., policy: _Optional[int] = ..., rules: _Optional[_Iterable[str]] = ..., shadow_rules: _Optional[_Iterable[str]] = ..., undecided_rules: _Optional[_Iterable[str]] = ..., rollout: bool = ..., explanation: _Optional[_Union[ScoreResponse.Explanation, _Mapping]] = ...) -> None: ...

class RankRequest(_message.Message):
    __slots__ = ("scorer", "context", "candidates", "top", "as_of", "after", "max_lag_ms", "retrieve")
    class Retrieve(_message.Message):
        __slots__ = ("filter",)
        FILTER_FIELD_NUMBER: _ClassVar[int]
        filter: Fields
        def __init__(self, filter: _Optional[_Union[Fields, _Mapping]] = ...) -> None: ...
    SCORER_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    MAX_LAG_MS_FIELD_NUMBER: _ClassVar[int]
    RETRIEVE_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    context: Fields
    candidates: _containers.RepeatedCompositeFieldContainer[Fields]
    top: int
    as_of: _timestamp_pb2.Timestamp
    after: str
    max_lag_ms: int
    retrieve: RankRequest.Retrieve
    def __init__(self, scorer: _Optional[str] = ..., context: _Optional[_Union[Fields, _Mapping]] = ..., candidates: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ..., top: _Optional[int] = ..., as_of: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., after: _Optional[str] = ..., max_lag_ms: _Optional[int] = ..., retrieve: _Optional[_Union[RankRequest.Retrieve, _Mapping]] = ...) -> None: ...

class RankResponse(_message.Message):
    __slots__ = ("model", "names", "ranked", "unscored", "retrieved")
    class Ranked(_message.Message):
        __slots__ = ("index", "score", "features")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        FEATURES_FIELD_NUMBER: _ClassVar[int]
        index: int
        score: float
        features: Row
        def __init__(self, index: _Optional[int] = ..., score: _Optional[float] = ..., features: _Optional[_Union[Row, _Mapping]] = ...) -> None: ...
    class UnscoredEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: str
        def __init__(self, key: _Optional[int] = ..., value: _Optional[str] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    RANKED_FIELD_NUMBER: _ClassVar[int]
    UNSCORED_FIELD_NUMBER: _ClassVar[int]
    RETRIEVED_FIELD_NUMBER: _ClassVar[int]
    model: str
    names: _containers.RepeatedScalarFieldContainer[str]
    ranked: _containers.RepeatedCompositeFieldContainer[RankResponse.Ranked]
    unscored: _containers.ScalarMap[int, str]
    retrieved: _containers.RepeatedCompositeFieldContainer[Fields]
    def __init__(self, model: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ..., ranked: _Optional[_Iterable[_Union[RankResponse.Ranked, _Mapping]]] = ..., unscored: _Optional[_Mapping[int, str]] = ..., retrieved: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ...) -> None: ...

class NearestRequest(_message.Message):
    __slots__ = ("index", "vector", "top", "filter", "breadth", "after")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    BREADTH_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    index: str
    vector: _containers.RepeatedScalarFieldContainer[float]
    top: int
    filter: Fields
    breadth: int
    after: str
    def __init__(self, index: _Optional[str] = ..., vector: _Optional[_Iterable[float]] = ..., top: _Optional[int] = ..., filter: _Optional[_Union[Fields, _Mapping]] = ..., breadth: _Optional[int] = ..., after: _Optional[str] = ...) -> None: ...

class NearestResponse(_message.Message):
    __slots__ = ("neighbours", "lag_ms")
    class Neighbour(_message.Message):
        __slots__ = ("key", "score")
        KEY_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        key: Fields
        score: float
        def __init__(self, key: _Optional[_Union[Fields, _Mapping]] = ..., score: _Optional[float] = ...) -> None: ...
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    LAG_MS_FIELD_NUMBER: _ClassVar[int]
    neighbours: _containers.RepeatedCompositeFieldContainer[NearestResponse.Neighbour]
    lag_ms: int
    def __init__(self, neighbours: _Optional[_Iterable[_Union[NearestResponse.Neighbour, _Mapping]]] = ..., lag_ms: _Optional[int] = ...) -> None: ...

class AppendEventsRequest(_message.Message):
    __slots__ = ("source", "events")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    source: str
    events: _containers.RepeatedCompositeFieldContainer[Fields]
    def __init__(self, source: _Optional[str] = ..., events: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ...) -> None: ...

class AppendEventsResponse(_message.Message):
    __slots__ = ("accepted", "token")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    accepted: int
    token: str
    def __init__(self, accepted: _Optional[int] = ..., token: _Optional[str] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatusResponse(_message.Message):
    __slots__ = ("partitions", "instances")
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    partitions: int
    instances: _containers.RepeatedCompositeFieldContainer[InstanceStatus]
    def __init__(self, partitions: _Optional[int] = ..., instances: _Optional[_Iterable[_Union[InstanceStatus, _Mapping]]] = ...) -> None: ...

class InstanceStatus(_message.Message):
    __slots__ = ("address", "reachable", "replicas", "restores")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    RESTORES_FIELD_NUMBER: _ClassVar[int]
    address: str
    reachable: bool
    replicas: _containers.RepeatedCompositeFieldContainer[ReplicaStatus]
    restores: _containers.RepeatedCompositeFieldContainer[RestoreStatus]
    def __init__(self, address: _Optional[str] = ..., reachable: bool = ..., replicas: _Optional[_Iterable[_Union[ReplicaStatus, _Mapping]]] = ..., restores: _Optional[_Iterable[_Union[RestoreStatus, _Mapping]]] = ...) -> None: ...

class ReplicaStatus(_message.Message):
    __slots__ = ("partition", "role", "lag_ms")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    LAG_MS_FIELD_NUMBER: _ClassVar[int]
    partition: int
    role: str
    lag_ms: int
    def __init__(self, partition: _Optional[int] = ..., role: _Optional[str] = ..., lag_ms: _Optional[int] = ...) -> None: ...

class RestoreStatus(_message.Message):
    __slots__ = ("stage", "partition", "restored", "total")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    stage: str
    partition: int
    restored: int
    total: int
    def __init__(self, stage: _Optional[str] = ..., partition: _Optional[int] = ..., restored: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class GetRoutingRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetRoutingResponse(_message.Message):
    __slots__ = ("owners", "keys", "sources_with_ids")
    class KeysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: RoutingKey
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[RoutingKey, _Mapping]] = ...) -> None: ...
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_WITH_IDS_FIELD_NUMBER: _ClassVar[int]
    owners: _containers.RepeatedScalarFieldContainer[str]
    keys: _containers.MessageMap[str, RoutingKey]
    sources_with_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, owners: _Optional[_Iterable[str]] = ..., keys: _Optional[_Mapping[str, RoutingKey]] = ..., sources_with_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class RoutingKey(_message.Message):
    __slots__ = ("parts",)
    class Part(_message.Message):
        __slots__ = ("field", "integer")
        FIELD_FIELD_NUMBER: _ClassVar[int]
        INTEGER_FIELD_NUMBER: _ClassVar[int]
        field: str
        integer: bool
        def __init__(self, field: _Optional[str] = ..., integer: bool = ...) -> None: ...
    PARTS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedCompositeFieldContainer[RoutingKey.Part]
    def __init__(self, parts: _Optional[_Iterable[_Union[RoutingKey.Part, _Mapping]]] = ...) -> None: ...

class Document(_message.Message):
    __slots__ = ("json",)
    JSON_FIELD_NUMBER: _ClassVar[int]
    json: str
    def __init__(self, json: _Optional[str] = ...) -> None: ...

class GetPolicyRequest(_message.Message):
    __slots__ = ("scorer", "version")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    version: int
    def __init__(self, scorer: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class SetPolicyRequest(_message.Message):
    __slots__ = ("scorer", "policy")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    policy: str
    def __init__(self, scorer: _Optional[str] = ..., policy: _Optional[str] = ...) -> None: ...

class ChangeListRequest(_message.Message):
    __slots__ = ("list", "entries", "remove", "by")
    LIST_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    list: str
    entries: _containers.RepeatedCompositeFieldContainer[Fields]
    remove: bool
    by: str
    def __init__(self, list: _Optional[str] = ..., entries: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ..., remove: bool = ..., by: _Optional[str] = ...) -> None: ...

class AppendLabelsRequest(_message.Message):
    __slots__ = ("scorer", "labels")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    labels: _containers.RepeatedCompositeFieldContainer[Fields]
    def __init__(self, scorer: _Optional[str] = ..., labels: _Optional[_Iterable[_Union[Fields, _Mapping]]] = ...) -> None: ...

class SearchScoresRequest(_message.Message):
    __slots__ = ("scorer", "parameters")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SCORER_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    parameters: _containers.ScalarMap[str, str]
    def __init__(self, scorer: _Optional[str] = ..., parameters: _Optional[_Mapping[str, str]] = ...) -> None: ...

class GetQualityRequest(_message.Message):
    __slots__ = ("scorer", "amount", "to", "genuine_after_days", "by_day", "wait_ms")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    GENUINE_AFTER_DAYS_FIELD_NUMBER: _ClassVar[int]
    BY_DAY_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    amount: str
    to: _timestamp_pb2.Timestamp
    genuine_after_days: int
    by_day: bool
    wait_ms: int
    def __init__(self, scorer: _Optional[str] = ..., amount: _Optional[str] = ..., to: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., genuine_after_days: _Optional[int] = ..., by_day: bool = ..., wait_ms: _Optional[int] = ..., **kwargs) -> None: ...

class BacktestRequest(_message.Message):
    __slots__ = ("scorer", "policy", "model", "to", "amount", "label", "genuine_after_days")
    SCORER_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    GENUINE_AFTER_DAYS_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    policy: str
    model: str
    to: _timestamp_pb2.Timestamp
    amount: str
    label: str
    genuine_after_days: int
    def __init__(self, scorer: _Optional[str] = ..., policy: _Optional[str] = ..., model: _Optional[str] = ..., to: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., amount: _Optional[str] = ..., label: _Optional[str] = ..., genuine_after_days: _Optional[int] = ..., **kwargs) -> None: ...
