"""Channels to a deployment's instances, and the blocking way to make calls on them."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf import descriptor_pool, message_factory

from freshet._routing import REFRESH_SECONDS, Call, Router
from freshet.errors import BadInput, FreshetError
from freshet.v1 import freshet_pb2 as pb

T = TypeVar("T")
Operation = Generator[Call, Any, T]
"""What a method of the client does: it yields calls, is sent their answers, and returns its result."""

Addresses = str | Sequence[str]
Tls = bool | str | os.PathLike[str]

_OPTIONS = [
    ("grpc.max_receive_message_length", 256 << 20),
    # An instance that has restarted should be found again soon.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Retries are made here, where another instance can be chosen.
    ("grpc.enable_retries", 0),
]


class Channels:
    """One channel for each instance, of `grpc` or of `grpc.aio`."""

    def __init__(self, library: Any, addresses: Sequence[Addresses], token: str | None, tls: Tls) -> None:
        lists = [given.split(",") if isinstance(given, str) else given for given in addresses]
        seeds = [address.strip() for given in lists for address in given] if addresses else ["127.0.0.1:9090"]
        if not seeds:
            raise BadInput("the list of addresses is empty")
        for address in seeds:
            if "/" in address or not address.rpartition(":")[2].isdigit():
                raise BadInput(f"{address!r} is not a gRPC address, such as '127.0.0.1:9090'")
        token = (os.environ.get("FRESHET_TOKEN", "") if token is None else token).strip()
        if not all("!" <= letter <= "~" for letter in token):
            raise BadInput("the token must be one word, without the rights before it")
        self.router = Router(seeds)
        self.metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._library = library
        self._credentials = tls and grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
        self._channels: dict[str, Any] = {}
        self._methods: dict[tuple[str, str], Any] = {}
        self._lock = threading.Lock()
        self._closed = False

    def method(self, address: str, name: str) -> Any:
        """What calls a method, such as `Freshet.Score`, on an instance."""
        return self._methods.get((address, name)) or self._bind(address, name)

    def _bind(self, address: str, name: str) -> Any:
        method = descriptor_pool.Default().FindMethodByName(f"freshet.v1.{name}")
        shape = "_".join("stream" if many else "unary" for many in (method.client_streaming, method.server_streaming))
        with self._lock:
            if self._closed:
                raise FreshetError("the client has been closed")
            if address not in self._channels:
                self._channels[address] = (
                    self._library.secure_channel(address, self._credentials, _OPTIONS)
                    if self._credentials
                    else self._library.insecure_channel(address, _OPTIONS)
                )
            bound = self._methods[address, name] = getattr(self._channels[address], shape)(
                f"/{method.containing_service.full_name}/{method.name}",
                request_serializer=message_factory.GetMessageClass(method.input_type).SerializeToString,
                response_deserializer=message_factory.GetMessageClass(method.output_type).FromString,
            )
            return bound

    def adopt(self, routing: pb.GetRoutingResponse) -> None:
        """Takes a new routing. A channel to an instance that has left closes once its last call lets go of it."""
        kept = self.router.adopt(routing)
        with self._lock:
            self._channels = {address: channel for address, channel in self._channels.items() if address in kept}
            self._methods = {key: method for key, method in self._methods.items() if key[0] in kept}

    def take_all(self) -> list[Any]:
        """Gives up the channels, for the caller to close."""
        with self._lock:
            channels, self._channels, self._methods, self._closed = self._channels, {}, {}, True
        return list(channels.values())


class Connection(Channels):
    """Makes calls on the caller's thread. It is safe for many threads."""

    def __init__(self, addresses: Sequence[Addresses], token: str | None, tls: Tls) -> None:
        super().__init__(grpc, addresses, token, tls)

    def run(self, operation: Operation[T], seconds: float) -> T:
        try:
            call = next(operation)
            while True:
                try:
                    answer = self.call(call, seconds)
                except FreshetError as failure:
                    call = operation.throw(failure)
                else:
                    call = operation.send(answer)
        except StopIteration as done:
            result: T = done.value
            return result

    def call(self, call: Call, seconds: float) -> Any:
        if self.router.is_due():
            self._refresh()
        for attempt in self.router.attempts(call, seconds):
            if attempt.pause:
                time.sleep(attempt.pause)
            try:
                return self.method(attempt.address, call.method)(call.request, attempt.seconds, self.metadata)
            except grpc.RpcError as failure:
                self.router.failed(attempt, failure)

    def _refresh(self) -> None:
        ask = self.method(self.router.choose(), "Freshet.GetRouting")
        ask.future(pb.GetRoutingRequest(), REFRESH_SECONDS, self.metadata).add_done_callback(self._learn)

    def _learn(self, answer: grpc.Future) -> None:
        # After a failure, the next refresh asks another instance.
        if answer.code() == grpc.StatusCode.OK:
            self.adopt(answer.result())

    def close(self) -> None:
        for channel in self.take_all():
            channel.close()
