"""The online calls: each builds its requests and reads their answers, for the blocking and the asyncio client alike."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

import pyarrow as pa

from freshet import _catalog, _frames, _tables, _values
from freshet._connection import Operation
from freshet._routing import Call, Router
from freshet._values import Time
from freshet.errors import BadInput, FreshetError, NotAllowed, TryAgain, _warn
from freshet.results import Decision, Neighbour, Neighbours, Ranked, Ranking, Receipt, Row, Shadow
from freshet.v1 import freshet_pb2 as pb

Fields = Mapping[str, Any]
"""An event, or the keys of an entity. Names match whatever their case and separators."""

After = Receipt | str | None

_ROWS_IN_A_READ = 2000
_TEXTS = pa.list_(pa.string())
_DECISION_COLUMNS = {
    "score": pa.float64(),
    "decision": pa.string(),
    "model": pa.string(),
    "policy": pa.int64(),
    "fallback": pa.bool_(),
    "reasons": _TEXTS,
}


class _Options(TypedDict, total=False):
    after: After
    max_lag: float | None
    timeout: float | None


class ReadOptions(_Options, total=False):
    as_of: Time | None
    allow_unavailable: bool


class ScoreOptions(_Options, total=False):
    record: bool
    explain: bool


class RankOptions(_Options, total=False):
    top: int | None
    where: Fields | None
    as_of: Time | None


@dataclass(frozen=True, slots=True)
class Freshness:
    """How fresh the state must be that answers."""

    after: After
    max_lag: float | None

    def put(self, request: pb.ReadFeaturesRequest | pb.ScoreRequest | pb.RankRequest) -> None:
        if self.after is not None:
            request.after = _token(self.after)
        if self.max_lag is not None:
            request.max_lag_ms = round(self.max_lag * 1000)


def _token(after: After) -> str:
    return after.token if isinstance(after, Receipt) else after or ""


def each(rows: object) -> Iterable[Fields]:
    if _frames.kind_of(rows):
        return _frames.records(rows)
    if isinstance(rows, Mapping):
        return [rows]
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise BadInput(f"expected a dict, a list of dicts or a DataFrame, but got {type(rows).__name__}")
    return iter(rows)


def read(
    what: str | Sequence[str], entities: Any, as_of: Time | None, freshness: Freshness, allow_unavailable: bool
) -> Operation[Any]:
    named = isinstance(what, str)
    template = pb.ReadFeaturesRequest(service=what) if isinstance(what, str) else pb.ReadFeaturesRequest(features=what)
    freshness.put(template)
    if as_of is not None:
        template.as_of.CopyFrom(_values.timestamp(as_of))
    if isinstance(entities, Mapping):
        keys = template.entities.add()
        _values.fill(keys, entities)
        subject = f"service {what}" if named else f"feature {''.join(what[:1])}"
        response = yield Call("Freshet.ReadFeatures", template, True, subject, keys)
        return _values.row_of(response.names[:], response.rows[0])

    template.as_table = _frames.kind_of(entities) is not None
    all_entities = list(each(entities))
    responses = []
    for start in range(0, max(1, len(all_entities)), _ROWS_IN_A_READ):
        request = pb.ReadFeaturesRequest()
        request.CopyFrom(template)
        for entity in all_entities[start : start + _ROWS_IN_A_READ]:
            _values.fill(request.entities.add(), entity)
        try:
            responses.append((yield Call("Freshet.ReadFeatures", request)))
        except BadInput as wrong:
            raise BadInput(f"in the rows after the first {start}, {wrong}") if start else wrong from None
    if template.as_table:
        return _frames.beside(entities, _table_of(responses, allow_unavailable))
    names = [response.names[:] for response in responses]
    return [_values.row_of(own, row) for own, response in zip(names, responses, strict=True) for row in response.rows]


def _table_of(responses: Sequence[pb.ReadFeaturesResponse], allow_unavailable: bool) -> pa.Table:
    if not responses[0].HasField("table"):
        raise FreshetError("the server is older than this package, and gives no tables")
    if len({tuple(column.name for column in response.table.columns) for response in responses}) > 1:
        raise TryAgain("the service changed while the frame was read")
    statuses = [row for response in responses for row in _tables.statuses_of(response.table)]
    if not allow_unavailable:
        _require_available(statuses)
    table = _tables.concatenate([_tables.of_message(response.table) for response in responses])
    own = table.column_names[:-2]
    table = table.add_column(len(own), "statuses", pa.array(statuses, _tables.STATUSES))
    return table.rename_columns(own + [_apart(name, own) for name in table.column_names[len(own) :]])


def _apart(name: str, features: Sequence[str]) -> str:
    return _apart("freshet_" + name, features) if name in features else name


def _require_available(statuses: Sequence[Mapping[str, str]]) -> None:
    # In a frame they would look like missing values, which a model takes for a quiet key.
    unknown = sum("UNAVAILABLE" in row.values() for row in statuses)
    if unknown:
        raise TryAgain(
            f"no replica could answer for {unknown} of the {len(statuses)} rows;"
            " allow_unavailable=True gives nulls and their statuses"
        )


def _with_features(
    results: Sequence[dict[str, Any]],
    first: Mapping[str, pa.DataType],
    rows: Sequence[Row],
    features: Sequence[Mapping[str, Any]],
) -> pa.Table:
    table = _tables.of_features([row._values for row in rows], features)
    freshness = {"statuses": _tables.STATUSES, "stale": pa.bool_(), "lag_ms": pa.int64()}
    added = _tables.of_records(
        [
            result | {"statuses": row.statuses, "stale": row.stale, "lag_ms": row.lag_ms}
            for result, row in zip(results, rows, strict=True)
        ],
        {**first, **freshness},
    )
    names = table.column_names
    for place, name in enumerate(added.column_names):
        table = table.add_column(place if name in first else table.num_columns, _apart(name, names), added[name])
    return table


def score(scorer: str, events: Any, record: bool, explain: bool, freshness: Freshness) -> Operation[Any]:
    catalog = (yield from _catalog.fetch()) if _frames.kind_of(events) else None
    if catalog:
        _catalog.warn_of_misspelt(_catalog.scorer(catalog, scorer)["event"], _frames.columns_of(events))
    decisions: list[Decision] = []
    for event in each(events):
        request = pb.ScoreRequest(scorer=scorer, record=record, explain=explain)
        freshness.put(request)
        request.event.SetInParent()
        _values.fill(request.event, event)
        try:
            decisions.append(
                _decision_of((yield Call("Freshet.Score", request, True, f"scorer {scorer}", request.event)))
            )
        except FreshetError as failure:
            if isinstance(events, Mapping):
                raise
            kept = "; those before it have been recorded" if record and decisions else ""
            raise type(failure)(f"event {len(decisions) + 1}: {failure}{kept}") from None
    if not catalog:
        return decisions[0] if isinstance(events, Mapping) else decisions
    first = _DECISION_COLUMNS | (
        {"baseline": pa.float64(), "contributions": pa.map_(pa.string(), pa.float64())} if explain else {}
    )
    results = [{name: getattr(decision, name) for name in first} for decision in decisions]
    rows = [decision.features for decision in decisions]
    return _frames.beside(events, _with_features(results, first, rows, _catalog.features_of(catalog, scorer)))


def _decision_of(response: pb.ScoreResponse) -> Decision:
    names = response.names[:]
    shadow, explanation = response.shadow, response.explanation
    explained = response.HasField("explanation") and not explanation.unexplained
    return Decision(
        id=_values.plain(response.id),
        event_time=_values.instant(response.event_time),
        score=response.score if response.HasField("score") else None,
        decision=response.decision or None,
        model=response.model,
        policy=response.policy,
        fallback=response.fallback,
        late=response.late,
        rollout=response.rollout,
        reasons=response.reasons[:],
        rules=response.rules[:],
        shadow_rules=response.shadow_rules[:],
        undecided_rules=response.undecided_rules[:],
        features=_values.row_of(names, response),
        shadow=Shadow(
            shadow.model,
            shadow.score if shadow.HasField("score") else None,
            shadow.decision or None,
            shadow.error or None,
        )
        if response.HasField("shadow")
        else None,
        receipt=Receipt(1, response.token) if response.token else None,
        baseline=explanation.baseline if explained else None,
        contributions=dict(zip(names, explanation.contributions, strict=True)) if explained else None,
    )


def rank(
    scorer: str,
    context: Fields,
    candidates: Any,
    top: int | None,
    where: Fields | None,
    as_of: Time | None,
    freshness: Freshness,
) -> Operation[Any]:
    request = pb.RankRequest(scorer=scorer, top=top, as_of=_values.optional_timestamp(as_of))
    freshness.put(request)
    _values.fill(request.context, context)
    given = [] if candidates is None else list(each(candidates))
    if candidates is None:
        request.retrieve.SetInParent()
        _values.fill_filter(request.retrieve.filter, where or {})
    elif where:
        raise BadInput("`where` filters what an index retrieves, so it takes no candidates")
    for candidate in given:
        _values.fill(request.candidates.add(), candidate)
    response: pb.RankResponse = yield Call("Freshet.Rank", request, True, f"scorer {scorer}", request.context)
    given = given or [_values.plain_fields(key) for key in response.retrieved]
    names = response.names[:]
    ranked = [
        Ranked(given[one.index], one.index, one.score, _values.row_of(names, one.features)) for one in response.ranked
    ]
    if not _frames.kind_of(candidates):
        return Ranking(response.model, ranked, dict(response.unscored))
    if response.unscored:
        first = min(response.unscored)
        _warn(f"{len(response.unscored)} candidates have no score, such as row {first + 1}: {response.unscored[first]}")
    table = _with_features(
        [{"score": one.score, "model": response.model} for one in ranked],
        {"score": pa.float64(), "model": pa.string()},
        [one.features for one in ranked],
        _catalog.features_of((yield from _catalog.fetch()), scorer),
    )
    return _frames.beside(_frames.take(candidates, [one.index for one in ranked]), table)


def nearest(
    index: str, vector: Iterable[float], top: int, where: Fields | None, breadth: int | None, after: After
) -> Operation[Neighbours]:
    request = pb.NearestRequest(index=index, top=top, breadth=breadth, after=_token(after))
    try:
        request.vector.extend(vector)
    except TypeError:
        raise BadInput(f"the vector must be one flat row of numbers, not {vector!r:.60}") from None
    _values.fill_filter(request.filter, where or {})
    response: pb.NearestResponse = yield Call("Freshet.Nearest", request)
    return Neighbours(
        [Neighbour(_values.plain_fields(one.key), one.score) for one in response.neighbours], response.lag_ms
    )


def append(source: str, events: Any, router: Router) -> Operation[Receipt]:
    if _frames.kind_of(events):
        # A token that may only write cannot read the catalog.
        with suppress(NotAllowed):
            catalog = yield from _catalog.fetch()
            _catalog.warn_of_misspelt(catalog["events"].get(source, []), _frames.columns_of(events))
    request = pb.AppendEventsRequest(source=source)
    for event in each(events):
        _values.fill(request.events.add(), event)
    response = yield Call("Freshet.AppendEvents", request, source in router.routing.sources_with_ids)
    return Receipt(response.accepted, response.token)
