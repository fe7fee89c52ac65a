"""The online calls for asyncio."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar, Unpack, overload

import grpc

from freshet import _online
from freshet._connection import Addresses, Channels, Operation, Tls
from freshet._frames import Frame
from freshet._online import After, Fields, Freshness, RankOptions, ReadOptions, ScoreOptions
from freshet._routing import REFRESH_SECONDS, Call
from freshet._values import Time
from freshet.errors import FreshetError
from freshet.results import Decision, Neighbours, Ranking, Receipt, Row
from freshet.v1 import freshet_pb2 as pb

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Frame)


def connect(*addresses: Addresses, token: str | None = None, tls: Tls = False, timeout: float = 10) -> "Client":
    """As `freshet.connect`. The client belongs to the event loop that first uses it."""
    return Client(Channels(grpc.aio, addresses, token, tls), timeout)


class Client:
    """Calls a deployment from coroutines. Make one with `connect`, and share it among tasks."""

    def __init__(self, channels: Channels, timeout: float) -> None:
        self._channels = channels
        self._timeout = timeout
        self._refreshing: asyncio.Task[None] | None = None

    @overload
    async def features(self, service: str | Sequence[str], entities: _F, **options: Unpack[ReadOptions]) -> _F: ...
    @overload
    async def features(self, service: str | Sequence[str], entities: Fields, **options: Unpack[ReadOptions]) -> Row: ...
    @overload
    async def features(
        self, service: str | Sequence[str], entities: Sequence[Fields], **options: Unpack[ReadOptions]
    ) -> list[Row]: ...
    async def features(
        self,
        service: str | Sequence[str],
        entities: Any,
        *,
        as_of: Time | None = None,
        after: After = None,
        max_lag: float | None = None,
        allow_unavailable: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """As `freshet.Client.features`."""
        return await self._run(
            _online.read(service, entities, as_of, Freshness(after, max_lag), allow_unavailable), timeout
        )

    @overload
    async def score(self, scorer: str, events: _F, **options: Unpack[ScoreOptions]) -> _F: ...
    @overload
    async def score(self, scorer: str, events: Fields, **options: Unpack[ScoreOptions]) -> Decision: ...
    @overload
    async def score(self, scorer: str, events: Sequence[Fields], **options: Unpack[ScoreOptions]) -> list[Decision]: ...
    async def score(
        self,
        scorer: str,
        events: Any,
        *,
        record: bool = False,
        explain: bool = False,
        after: After = None,
        max_lag: float | None = None,
        timeout: float | None = None,
    ) -> Any:
        """As `freshet.Client.score`."""
        return await self._run(_online.score(scorer, events, record, explain, Freshness(after, max_lag)), timeout)

    @overload
    async def rank(self, ranker: str, context: Fields, candidates: _F, **options: Unpack[RankOptions]) -> _F: ...
    @overload
    async def rank(
        self, ranker: str, context: Fields, candidates: Sequence[Fields] | None = None, **options: Unpack[RankOptions]
    ) -> Ranking: ...
    async def rank(
        self,
        ranker: str,
        context: Fields,
        candidates: Any = None,
        *,
        top: int | None = None,
        where: Fields | None = None,
        as_of: Time | None = None,
        after: After = None,
        max_lag: float | None = None,
        timeout: float | None = None,
    ) -> Any:
        """As `freshet.Client.rank`."""
        return await self._run(
            _online.rank(ranker, context, candidates, top, where, as_of, Freshness(after, max_lag)), timeout
        )

    async def nearest(
        self,
        index: str,
        vector: Iterable[float],
        *,
        top: int = 10,
        where: Fields | None = None,
        breadth: int | None = None,
        after: After = None,
        timeout: float | None = None,
    ) -> Neighbours:
        """As `freshet.Client.nearest`."""
        return await self._run(_online.nearest(index, vector, top, where, breadth, after), timeout)

    async def append(
        self, source: str, events: Fields | Iterable[Fields] | Frame, *, timeout: float | None = None
    ) -> Receipt:
        """As `freshet.Client.append`."""
        return await self._run(_online.append(source, events, self._channels.router), timeout)

    async def close(self) -> None:
        """Closes the connections, which ends any call under way."""
        if self._refreshing:
            self._refreshing.cancel()
        for channel in self._channels.take_all():
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, operation: Operation[_T], timeout: float | None) -> _T:
        try:
            call = next(operation)
            while True:
                try:
                    answer = await self._call(call, self._timeout if timeout is None else timeout)
                except FreshetError as failure:
                    call = operation.throw(failure)
                else:
                    call = operation.send(answer)
        except StopIteration as done:
            result: _T = done.value
            return result

    async def _call(self, call: Call, seconds: float) -> Any:
        channels = self._channels
        if channels.router.is_due():
            self._refreshing = asyncio.create_task(self._refresh())
        for attempt in channels.router.attempts(call, seconds):
            if attempt.pause:
                await asyncio.sleep(attempt.pause)
            try:
                send = channels.method(attempt.address, call.method)
                return await send(call.request, timeout=attempt.seconds, metadata=channels.metadata)
            except grpc.RpcError as failure:
                channels.router.failed(attempt, failure)

    async def _refresh(self) -> None:
        channels = self._channels
        # After a failure, the next refresh asks another instance.
        with suppress(grpc.RpcError, FreshetError):
            ask = channels.method(channels.router.choose(), "Freshet.GetRouting")
            channels.adopt(await ask(pb.GetRoutingRequest(), timeout=REFRESH_SECONDS, metadata=channels.metadata))
