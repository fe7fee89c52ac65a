"""The blocking client."""

import json
from collections.abc import Generator, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Self, TypeVar, Unpack, overload

from freshet import _catalog, _deployment, _frames, _online, _reports, _training, _values
from freshet._connection import Addresses, Connection, Operation, Tls
from freshet._frames import Frame, Kind
from freshet._online import After, Fields, Freshness, RankOptions, ReadOptions, ScoreOptions
from freshet._routing import Call
from freshet._training import Upload, Watcher
from freshet._values import Time
from freshet.errors import BadInput, FreshetError, _warn
from freshet.results import Backtest, Decision, Models, Neighbours, Ranking, Receipt, Row
from freshet.v1 import freshet_pb2 as pb
from freshet.v1 import models_pb2, training_pb2

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Frame)
_Change = models_pb2.ChangeModelsRequest
_SLOW_SECONDS = 90.0
_LABELS_IN_A_CALL = 10_000
# This machine's clock may be behind the server's, which dates the labels.
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


def connect(
    *addresses: Addresses, token: str | None = None, tls: Tls = False, timeout: float = 10, frames: Kind = "pandas"
) -> "Client":
    """A client for the gRPC addresses of one or more instances. It connects when first used.

    `token` is by default that of FRESHET_TOKEN. `tls` is True for the usual authorities, or a PEM file of those to trust.
    `timeout` is the seconds that a call may take, retries included. `frames` is the kind of DataFrame to return, where
    the call was given none.
    """
    return Client(Connection(addresses, token, tls), timeout, frames)


class Client:
    """Calls a deployment. Make one with `connect`, and share it among threads.

    `after` waits until some appended events count. `max_lag` is how many seconds a standby may be behind and still
    answer. `timeout` takes the place of the client's.
    """

    def __init__(self, connection: Connection, timeout: float, frames: Kind) -> None:
        self._connection = connection
        self._timeout = timeout
        self._frames = frames

    @overload
    def features(self, service: str | Sequence[str], entities: _F, **options: Unpack[ReadOptions]) -> _F: ...
    @overload
    def features(self, service: str | Sequence[str], entities: Fields, **options: Unpack[ReadOptions]) -> Row: ...
    @overload
    def features(
        self, service: str | Sequence[str], entities: Sequence[Fields], **options: Unpack[ReadOptions]
    ) -> list[Row]: ...
    def features(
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
        """The features of a service, or a list of features, now or at an instant that is still kept.

        A dict of keys gives a Row, and a list of them a list. A DataFrame comes back row for row, with the features,
        `statuses`, `stale` and `lag_ms` after its own columns; if any value is UNAVAILABLE, that raises unless allowed.
        """
        return self._run(_online.read(service, entities, as_of, Freshness(after, max_lag), allow_unavailable), timeout)

    @overload
    def score(self, scorer: str, events: _F, **options: Unpack[ScoreOptions]) -> _F: ...
    @overload
    def score(self, scorer: str, events: Fields, **options: Unpack[ScoreOptions]) -> Decision: ...
    @overload
    def score(self, scorer: str, events: Sequence[Fields], **options: Unpack[ScoreOptions]) -> list[Decision]: ...
    def score(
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
        """Decides an event, or several in their order. With `record` each is appended first, and the next counts it."""
        return self._run(_online.score(scorer, events, record, explain, Freshness(after, max_lag)), timeout)

    @overload
    def rank(self, ranker: str, context: Fields, candidates: _F, **options: Unpack[RankOptions]) -> _F: ...
    @overload
    def rank(
        self, ranker: str, context: Fields, candidates: Sequence[Fields] | None = None, **options: Unpack[RankOptions]
    ) -> Ranking: ...
    def rank(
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
        """The best of up to 1,000 candidates. Without any, the ranker's index gives those that match `where`."""
        return self._run(
            _online.rank(ranker, context, candidates, top, where, as_of, Freshness(after, max_lag)), timeout
        )

    def nearest(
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
        """Searches an index. `where` has, for each filter, a value or a list of which any will do."""
        return self._run(_online.nearest(index, vector, top, where, breadth, after), timeout)

    def append(
        self, source: str, events: Fields | Iterable[Fields] | Frame, *, timeout: float | None = None
    ) -> Receipt:
        """Appends up to 16 MiB of events. If one is refused, none is written. It retries only if the source has ids."""
        return self._run(_online.append(source, events, self._connection.router), timeout)

    def training_set(
        self,
        service: str,
        rows: Frame | None = None,
        *,
        time_column: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        labels: bool | Time = False,
        from_scores: bool = False,
        progress: Watcher = True,
        timeout: float | None = None,
    ) -> Any:
        """A point-in-time join, which an instance makes from the deployment's topics. Interrupting it cancels that.

        `rows` has keys and a time, and comes back in its order with the features as of each row's time. Without it
        there is a row for each event from `start` to before `end`, with the features that its score would have had, or
        with `from_scores` those that it did have. `labels` adds the deployment's, as known now or at that time.
        """
        parts = self._training(service, rows, time_column, start, end, labels, from_scores, progress, timeout)
        return _training.whole(parts, rows, self._frames)

    def training_batches(
        self,
        service: str,
        rows: Frame | None = None,
        *,
        time_column: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        labels: bool | Time = False,
        from_scores: bool = False,
        progress: Watcher = True,
        timeout: float | None = None,
    ) -> Generator[Any, None, None]:
        """The same as `training_set`, in DataFrames of some thousand rows. Closing or dropping it cancels the rest."""
        parts = self._training(service, rows, time_column, start, end, labels, from_scores, progress, timeout)
        return _training.batches(parts, rows, self._frames)

    def deploy(
        self,
        scorer: str,
        model: Any,
        rows: Frame,
        *,
        share: float | None = None,
        live: bool = False,
        columns: Sequence[str] | None = None,
        expected: str | Iterable[float] | None = None,
        tolerance: float = 1e-5,
        name: str | None = None,
    ) -> Models:
        """Deploys a fitted scikit-learn, XGBoost or LightGBM model, or an ONNX file, if it scores `rows` as Python does.

        It becomes the shadow, which with `share` decides for that part of the keys; or with `live`, the live model.
        `columns` names the features that the model takes, in its order, if it does not know them. `expected` has the
        right scores, or names their column; by default they are the model's own. A failed check changes nothing.
        """
        if share is not None and (live or not 0 < share <= 1):
            raise BadInput("`share` is above 0 and at most 1, and is for a model that is not `live`")
        role = models_pb2.DeployModelRequest.LIVE if live else models_pb2.DeployModelRequest.SHADOW
        first = models_pb2.DeployModelRequest(scorer=scorer, name=name, role=role, tolerance=tolerance)
        messages = _deployment.messages(first, self._catalog(), model, rows, columns, expected)
        try:
            deployed = self._document("Models.DeployModel", messages, repeatable=False)
        except BadInput as refused:
            raise _deployment.with_remedy(refused, expected is None) from None
        for remark in deployed.pop("remarks"):
            _warn(remark)
        if share is not None:
            try:
                self.share(scorer, share)
            except FreshetError as failure:
                raise type(failure)(f"{deployed['shadow']} is the shadow, but has no share: {failure}") from None
        return _models_of(deployed)

    def models(self, scorer: str) -> Models:
        """Which models a scorer has."""
        return Models(**self._document("Models.GetModels", models_pb2.GetModelsRequest(scorer=scorer)))

    def share(self, scorer: str, share: float, *, key: str | None = None) -> Models:
        """Lets the shadow decide for a part of the keys, from 0 to 1."""
        return self._change(_Change(scorer=scorer, change=_Change.SHARE, share=share, key=key))

    def promote(self, scorer: str) -> Models:
        """Makes the shadow live."""
        return self._change(_Change(scorer=scorer, change=_Change.PROMOTE))

    def end_shadow(self, scorer: str) -> Models:
        """Drops the shadow."""
        return self._change(_Change(scorer=scorer, change=_Change.END_SHADOW))

    def roll_back(self, scorer: str) -> Models:
        """Goes back to the model that was live before."""
        return self._change(_Change(scorer=scorer, change=_Change.ROLL_BACK))

    def catalog(self) -> Any:
        """A row for each feature: its type, its meaning, its sources and all that uses it."""
        return _frames.convert(_reports.features(self._catalog()), self._frames)

    def scores(
        self,
        scorer: str,
        *,
        id: int | str | None = None,
        keys: Mapping[str, int | str] | None = None,
        decision: str | None = None,
        rule: str | None = None,
        labelled: bool | None = None,
        start: Time | None = None,
        end: Time | None = None,
        limit: int = 1000,
    ) -> Any:
        """The newest decisions that match, with their features. `training_set(from_scores=True)` has them all."""
        terms = {"id": id, "outcome": decision, "rule": rule, "labelled": labelled}
        terms |= {f"key.{entity}": "" if key is None else key for entity, key in (keys or {}).items()}
        search = _reports.scores(scorer, _reports.search_terms(terms, start, end), limit, self._catalog())
        return _frames.convert(self._run(search, None), self._frames)

    def append_labels(self, scorer: str, labels: Fields | Iterable[Fields] | Frame) -> int:
        """Gives labels, each with `id`, `label` and perhaps `known_at`, and returns how many."""
        given = list(_online.each(labels))
        for start in range(0, len(given), _LABELS_IN_A_CALL):
            request = pb.AppendLabelsRequest(scorer=scorer)
            for label in given[start : start + _LABELS_IN_A_CALL]:
                _values.fill(request.labels.add(), label)
            try:
                self._document("Policies.AppendLabels", request)
            except FreshetError as failure:
                raise type(failure)(f"{start} labels were taken, and then: {failure}") if start else failure from None
        return len(given)

    def labels(self, scorer: str, *, as_of: Time | None = None, progress: Watcher = True) -> Any:
        """The labels that stand now, or that stood at a time."""
        request = training_pb2.ListLabelsRequest(scorer=scorer, as_of=_values.optional_timestamp(as_of))
        parts = _training.from_server(self._connection, request, None)
        return _training.whole(_training.tables(parts, progress), None, self._frames)

    def quality(
        self,
        scorer: str,
        *,
        amount: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        genuine_after_days: int | None = None,
        by_day: bool = False,
    ) -> Any:
        """Precision, recall, AUC and money by the labels: a row for all, and for each model, shadow, policy and rule."""
        request = pb.GetQualityRequest(
            scorer=scorer, amount=amount, genuine_after_days=genuine_after_days, by_day=by_day
        )
        report = self._document("Policies.GetQuality", _values.during(request, start, end))
        return _frames.convert(_reports.quality(report, by_day), self._frames)

    def backtest(
        self,
        scorer: str,
        policy: Mapping[str, Any] | None = None,
        *,
        model: str | None = None,
        amount: str | None = None,
        label: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        genuine_after_days: int | None = None,
    ) -> Backtest:
        """Decides the logged events again, under another policy or with a stored model, such as the shadow."""
        request = pb.BacktestRequest(
            scorer=scorer,
            policy=None if policy is None else json.dumps(policy),
            model=model,
            amount=amount,
            label=label,
            genuine_after_days=genuine_after_days,
        )
        return _reports.backtest(self._document("Policies.Backtest", _values.during(request, start, end)), self._frames)

    def policy(self, scorer: str) -> dict[str, Any]:
        """The thresholds and rules in force, to change and give to `backtest` or `set_policy`."""
        return self._document("Policies.GetPolicy", pb.GetPolicyRequest(scorer=scorer))

    def set_policy(self, scorer: str, policy: Mapping[str, Any], *, why: str | None = None) -> dict[str, Any]:
        """Puts a policy in force. One that came from `policy` is refused if another has been set since."""
        document = dict(policy) | ({"why": why} if why else {})
        if "version" in document:
            document.setdefault("replaces", document["version"])
        request = pb.SetPolicyRequest(scorer=scorer, policy=json.dumps(document))
        answer = self._document("Policies.SetPolicy", request, repeatable=False)
        for warning in answer.pop("warnings", []):
            _warn(warning)
        return answer

    def close(self) -> None:
        """Closes the connections, which ends any call under way."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, operation: Operation[_T], timeout: float | None) -> _T:
        return self._connection.run(operation, self._timeout if timeout is None else timeout)

    def _document(self, method: str, request: Any, repeatable: bool = True) -> dict[str, Any]:
        # An attempt that may be repeated gets half of the time, and a backtest may take a minute.
        seconds = max(self._timeout, 2 * _SLOW_SECONDS if repeatable else _SLOW_SECONDS)
        document: dict[str, Any] = json.loads(self._connection.call(Call(method, request, repeatable), seconds).json)
        return document

    def _catalog(self) -> dict[str, Any]:
        return self._run(_catalog.fetch(), None)

    def _change(self, request: _Change) -> Models:
        return _models_of(self._document("Models.ChangeModels", request, repeatable=False))

    def _training(
        self,
        service: str,
        rows: Frame | None,
        time_column: str | None,
        start: Time | None,
        end: Time | None,
        labels: bool | Time,
        from_scores: bool,
        progress: Watcher,
        timeout: float | None,
    ) -> _training.Tables:
        as_of = None if labels is False else _END_OF_TIME if labels is True else labels
        upload = Upload(service, rows, time_column, start, end, as_of, from_scores)
        return _training.tables(_training.from_server(self._connection, upload, timeout), progress)


def _models_of(document: dict[str, Any]) -> Models:
    if document["behind"]:
        _warn(f"these instances have yet to take up the change: {document['behind']}")
    return Models(**document)
