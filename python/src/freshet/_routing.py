"""Which instance to call, and when to call another. It does no I/O, so the blocking and the asyncio client share it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import grpc

from freshet.errors import TryAgain, _error_of
from freshet.v1 import freshet_pb2 as pb

REFRESH_SECONDS = 2.0
_SUSPICION_SECONDS = 5.0
_ATTEMPTS = 4
_PAUSE_SECONDS = 0.025
_WORD = 0xFFFFFFFF


@dataclass(slots=True)
class Call:
    """A request, and where it is best sent: to the owner of the key that `subject` takes from `fields`."""

    method: str
    request: Any
    repeatable: bool = True
    subject: str = ""
    fields: pb.Fields | None = None


@dataclass(slots=True)
class Attempt:
    address: str
    pause: float
    seconds: float
    last: bool


class Router:
    """The instances that a client knows of, and who owns what."""

    def __init__(self, seeds: Sequence[str]) -> None:
        self.seeds = list(seeds)
        self.routing = pb.GetRoutingResponse()
        self._owners: list[str] = []
        self._spread = False
        self._failed_at: dict[str, float] = {}
        self._asked_at = -REFRESH_SECONDS
        self._turn = 0

    def is_due(self) -> bool:
        """Whether the caller should ask for the routing now, in the background."""
        now = time.monotonic()
        due = now - self._asked_at >= REFRESH_SECONDS
        if due:
            self._asked_at = now
        return due

    def adopt(self, routing: pb.GetRoutingResponse) -> set[str]:
        """Returns the addresses that are still of use: a connection outlives its owner by one refresh."""
        kept = {*self.seeds, *self._owners, *routing.owners}
        self.routing, self._owners = routing, list(routing.owners)
        self._spread = len(set(self._owners)) > 1
        return kept

    def attempts(self, call: Call, seconds: float) -> Iterator[Attempt]:
        deadline = time.monotonic() + seconds
        owner = self._owner_of(call) if self._spread else ""
        for number in range(_ATTEMPTS):
            left = deadline - time.monotonic()
            last = not call.repeatable or number == _ATTEMPTS - 1 or left <= 0
            # An instance that hangs takes only part of the time, so that another can be tried.
            yield Attempt(self.choose(owner), _PAUSE_SECONDS * max(0, number - 1), left if last else left / 2, last)

    def failed(self, attempt: Attempt, failure: grpc.RpcError) -> None:
        """Raises, unless another attempt may do better."""
        error = _error_of(failure, attempt.address)
        if isinstance(error, TryAgain) and not self._is_suspect(attempt.address):
            self._failed_at[attempt.address] = time.monotonic()
        if attempt.last or not isinstance(error, TryAgain):
            raise error from None

    def choose(self, preferred: str = "") -> str:
        if preferred and not self._is_suspect(preferred):
            return preferred
        # The owners' addresses may not be reachable from here, so those that the caller gave come first.
        usable = (
            [address for address in self.seeds if not self._is_suspect(address)]
            or [address for address in self._owners if address and not self._is_suspect(address)]
            or self.seeds
        )
        self._turn += 1
        return usable[self._turn % len(usable)]

    def _is_suspect(self, address: str) -> bool:
        return address in self._failed_at and time.monotonic() - self._failed_at[address] < _SUSPICION_SECONDS

    def _owner_of(self, call: Call) -> str:
        routing = self.routing
        if call.fields is None or call.subject not in routing.keys:
            return ""
        partition = partition_of(routing.keys[call.subject], call.fields, len(routing.owners))
        return "" if partition is None else routing.owners[partition]


def partition_of(key: pb.RoutingKey, fields: pb.Fields, partitions: int) -> int | None:
    """As the instances work it out. None only costs a hop."""
    data = b""
    for part in key.parts:
        value = _find(fields, fold(part.field))
        if value is not None and part.integer and value.HasField("integer"):
            data += b"\x03" + _varint((value.integer << 1) ^ (value.integer >> 63))
        elif value is not None and not part.integer and value.HasField("text"):
            text = value.text.encode()
            data += b"\x06" + _varint(len(text)) + text
        else:
            return None
    return (murmur2(data) & 0x7FFFFFFF) % partitions


def fold(name: str) -> str:
    """Names match whatever their case and separators."""
    return "".join(filter(str.isalnum, name)).lower()


def _find(fields: pb.Fields, path: str) -> pb.Value | None:
    for name, value in fields.fields.items():
        step = fold(name)
        if step == path:
            return value
        if path.startswith(step) and (found := _find(value.object, path[len(step) :])) is not None:
            return found
    return None


def _varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def murmur2(data: bytes) -> int:
    """MurmurHash2 with Kafka's seed."""
    mix = 0x5BD1E995
    whole = len(data) & ~3
    hashed = 0x9747B28C ^ len(data)
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * mix & _WORD
        hashed = (hashed * mix ^ (word ^ word >> 24) * mix) & _WORD
    if whole < len(data):
        hashed = (hashed ^ int.from_bytes(data[whole:], "little")) * mix & _WORD
    hashed = (hashed ^ hashed >> 13) * mix & _WORD
    return hashed ^ hashed >> 15
