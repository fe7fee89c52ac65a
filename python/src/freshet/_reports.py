"""The server's JSON documents as tables."""

import json
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from freshet import _frames, _tables, _values
from freshet._connection import Operation
from freshet._frames import Kind
from freshet._routing import Call
from freshet._values import Time
from freshet.errors import _warn
from freshet.results import Backtest
from freshet.v1 import freshet_pb2 as pb

_LONGEST_PAGE = 1000
_TEXT, _COUNT, _NUMBER, _TEXTS = pa.string(), pa.int64(), pa.float64(), pa.list_(pa.string())
_COUNTS = {"labelled": _COUNT, "positives": _COUNT, "amount": _NUMBER}
_RATIOS = dict.fromkeys(["precision", "recall", "auc", "average_precision"], _NUMBER)
_GROUPS = {"models": "model", "shadows": "shadow", "policies": "policy", "rules": "rule", "shadow_rules": "shadow_rule"}


def features(catalog: Mapping[str, Any]) -> pa.Table:
    texts = dict.fromkeys(["name", "type", "meaning", "description"], _TEXT)
    lists = dict.fromkeys(["sources", "services", "derived", "publications", "scorers", "ruled"], _TEXTS)
    return _tables.of_records(catalog["features"], texts | {"is_field": pa.bool_()} | lists)


def _figures(figures: Mapping[str, Any]) -> dict[str, Any]:
    flat = {name: value for name, value in figures.items() if not isinstance(value, dict | list)}
    return flat | (figures.get("money") or {})


def quality(report: dict[str, Any], by_day: bool) -> pa.Table:
    if not report.pop("complete"):
        _warn("the instance has not yet read all scores and labels, so these figures lack the latest")
    if unmatched := report.pop("unmatched_labels"):
        _warn(f"{unmatched} labels have an id that no decision has")
    if refused := report.pop("refused_labels"):
        _warn(f"{refused} records of the topic of labels are no labels")
    del report["kept_since"]
    groups = [("all", None, report)]
    groups += [(group, name, one) for key, group in _GROUPS.items() for name, one in report[key].items()]
    rows = []
    for group, name, figures in groups:
        for period in figures.get("days", []) if by_day else [figures]:
            day = {"day": date.fromisoformat(period["day"])} if by_day else {}
            rows.append({"group": group, "name": name} | _figures(period) | day)
    first = {"group": _TEXT, "name": _TEXT} | ({"day": pa.date32()} if by_day else {})
    return _tables.of_records(rows, first | {"events": _COUNT} | _COUNTS | _RATIOS)


def backtest(report: dict[str, Any], kind: Kind) -> Backtest:
    for warning in report.get("warnings", []):
        _warn(warning)
    if not report["complete"]:
        _warn("the instance has not yet read all scores and labels, so the backtest lacks the latest")
    if report["lacking_inputs"]:
        _warn(f"{report['lacking_inputs']} scores were logged without something that the policy or the model reads")

    def frame(rows: list[dict[str, Any]], first: Mapping[str, pa.DataType]) -> Any:
        return _frames.convert(_tables.of_records([_figures(row) for row in rows], first), kind)

    events = {"events": _COUNT} | _COUNTS
    return Backtest(
        events=report["events"],
        rules=frame(
            [{"rule": name} | one for name, one in report["rules"].items()],
            {"rule": _TEXT, "fired": _COUNT} | _COUNTS | _RATIOS,
        ),
        decisions=frame(
            [{"decision": name} | one for name, one in report["decisions"].items()], {"decision": _TEXT} | events
        ),
        changes=frame(report["changes"], {"from": _TEXT, "to": _TEXT} | events),
        thresholds=frame(report["thresholds"], {"from": _NUMBER, "precision": _NUMBER, "recall": _NUMBER}),
        report=report,
    )


def search_terms(terms: Mapping[str, Any], start: Time | None, end: Time | None) -> dict[str, str]:
    times = {"from": start, "to": end}
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in terms.items()
        if value is not None
    } | {name: _values.timestamp(time).ToJsonString() for name, time in times.items() if time is not None}


def scores(scorer: str, terms: dict[str, str], limit: int, catalog: Mapping[str, Any]) -> Operation[pa.Table]:
    types = {feature["name"]: feature["type"] for feature in catalog["features"]}
    rows: list[dict[str, Any]] = []
    before: dict[str, str] = {}
    while True:
        page = terms | before | {"limit": str(min(_LONGEST_PAGE, limit - len(rows)))}
        document = yield Call("Policies.SearchScores", pb.SearchScoresRequest(scorer=scorer, parameters=page))
        found = json.loads(document.json, parse_float=Decimal)
        rows += [dict(_columns_of(decision, types)) for decision in found["decisions"]]
        if len(rows) >= limit or not found.get("next"):
            break
        before = {"before": found["next"]}
    first = {"event_time": _tables.TIME, "score": _NUMBER, "decision": _TEXT, "model": _TEXT, "policy": _COUNT}
    first |= {"label": _COUNT, "reasons": _TEXTS, "shadow_score": _NUMBER, "shadow_decision": _TEXT}
    table = _tables.of_records(rows, first | {"shadow_model": _TEXT, "statuses": _tables.STATUSES})
    ids = table["id"] if rows else pa.array([], _TEXT)
    return (table.drop_columns("id") if rows else table).add_column(0, "id", ids)


def _columns_of(decision: Mapping[str, Any], types: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """Of the answer that counts: the first that a caller got, or else the stream's."""
    answer = (decision["returned"] or decision["in_stream"])[0]
    shadow: dict[str, Any] = next((one["shadow"] for one in decision["in_stream"] if one.get("shadow")), {})
    own = {name: _typed(answer.get(name), "") for name in ("id", "score", "decision", "model", "policy", "statuses")}
    own |= {f"shadow_{name}": _typed(shadow.get(name), "") for name in ("score", "decision", "model")}
    own |= {"event_time": _typed(answer["event_time"], "time"), "reasons": answer.get("reasons", [])}
    own |= {"label": decision.get("label")}
    yield from own.items()
    for name, value in [*decision.get("keys", {}).items(), *answer.get("features", {}).items()]:
        yield f"feature_{name}" if name in own else name, _typed(value, types.get(name, ""))


def _typed(value: Any, kind: str) -> Any:
    if isinstance(value, list):
        return [_typed(item, "") for item in value]
    if isinstance(value, dict):
        return {name: _typed(item, "") for name, item in value.items()}
    if value is not None and kind in ("decimal", "time"):
        return Decimal(value) if kind == "decimal" else datetime.fromisoformat(value)
    return float(value) if isinstance(value, Decimal) else value
