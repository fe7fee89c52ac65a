from freshet.v1 import freshet_pb2 as _freshet_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetModelsRequest(_message.Message):
    __slots__ = ("scorer",)
    SCORER_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    def __init__(self, scorer: _Optional[str] = ...) -> None: ...

class DeployModelRequest(_message.Message):
    __slots__ = ("scorer", "name", "role", "onnx", "rows", "expected", "tolerance")
    class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ROLE_UNSPECIFIED: _ClassVar[DeployModelRequest.Role]
        SHADOW: _ClassVar[DeployModelRequest.Role]
        LIVE: _ClassVar[DeployModelRequest.Role]
    ROLE_UNSPECIFIED: DeployModelRequest.Role
    SHADOW: DeployModelRequest.Role
    LIVE: DeployModelRequest.Role
    SCORER_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    ONNX_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    name: str
    role: DeployModelRequest.Role
    onnx: _containers.RepeatedScalarFieldContainer[bytes]
    rows: _containers.RepeatedCompositeFieldContainer[_freshet_pb2.Fields]
    expected: str
    tolerance: float
    def __init__(self, scorer: _Optional[str] = ..., name: _Optional[str] = ..., role: _Optional[_Union[DeployModelRequest.Role, str]] = ..., onnx: _Optional[_Iterable[bytes]] = ..., rows: _Optional[_Iterable[_Union[_freshet_pb2.Fields, _Mapping]]] = ..., expected: _Optional[str] = ..., tolerance: _Optional[float] = ...) -> None: ...

class ChangeModelsRequest(_message.Message):
    __slots__ = ("scorer", "change", "share", "key")
    class Change(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CHANGE_UNSPECIFIED: _ClassVar[ChangeModelsRequest.Change]
        PROMOTE: _ClassVar[ChangeModelsRequest.Change]
        END_SHADOW: _ClassVar[ChangeModelsRequest.Change]
        ROLL_BACK: _ClassVar[ChangeModelsRequest.Change]
        SHARE: _ClassVar[ChangeModelsRequest.Change]
    CHANGE_UNSPECIFIED: ChangeModelsRequest.Change
    PROMOTE: ChangeModelsRequest.Change
    END_SHADOW: ChangeModelsRequest.Change
    ROLL_BACK: ChangeModelsRequest.Change
    SHARE: ChangeModelsRequest.Change
    SCORER_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    scorer: str
    change: ChangeModelsRequest.Change
    share: float
    key: str
    def __init__(self, scorer: _Optional[str] = ..., change: _Optional[_Union[ChangeModelsRequest.Change, str]] = ..., share: _Optional[float] = ..., key: _Optional[str] = ...) -> None: ...
