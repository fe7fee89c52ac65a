"""Prepares a model, and the rows that prove it, for the server."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from freshet import _catalog, _export, _frames, _values
from freshet._binding import Feature, Features
from freshet._export import Export
from freshet.errors import BadInput
from freshet.v1 import models_pb2 as pb

_MOST_ROWS = 2000
_MOST_VALUES = 200_000
_ROWS_THAT_LACK_ONE = 10
_PART_BYTES = 1 << 20
_EXPECTED = "freshet_expected_score"


def messages(
    first: pb.DeployModelRequest,
    catalog: dict[str, Any],
    model: Any,
    rows: Any,
    columns: Sequence[str] | None,
    expected: Any,
) -> Iterator[pb.DeployModelRequest]:
    """All are made before the first is sent, so that a failure is the caller's to see."""
    features = Features([Feature(one["name"], one["type"]) for one in _catalog.features_of(catalog, first.scorer)])
    positive_class = _catalog.scorer(catalog, first.scorer)["positive_class"]
    frame, scores = _sample(rows, expected, features)
    if _export.is_file(model):
        export = _of_file(_export.load(model), frame, columns, features)
        _require(frame, [column for fed in export.feeds.values() for column in fed], features)
        scores = _export.run(export, frame, positive_class) if scores is None else scores
    else:
        model = _export.unwrap(model)
        known = _export.columns_of(model)
        if columns is not None and known is not None and list(columns) != known:
            raise BadInput(f"the model was trained on {known}, and not on {list(columns)}")
        names = known or list(columns or ())
        if not names:
            raise BadInput("the model does not know its columns' names; train it on a DataFrame, or give `columns`")
        _require(frame, names, features)
        export = _export.convert(model, names, {name for name in names if features.locate(name)[0].type == "string"})
        scores = _export.predict(model, frame[names], positive_class) if scores is None else scores

    first.name = first.name or _name_of(model)
    first.expected = _EXPECTED
    content = features.bind(export)
    given = _as_features(frame, features)
    for values, score in zip(zip(*given.values(), strict=True), scores, strict=True):
        _values.fill(first.rows.add(), {**dict(zip(given, values, strict=True)), _EXPECTED: float(score)})
    parts = [content[start : start + _PART_BYTES] for start in range(0, len(content), _PART_BYTES)]
    return iter([first, *(pb.DeployModelRequest(onnx=[part]) for part in parts)])


def _name_of(model: Any) -> str:
    if isinstance(model, str | os.PathLike):
        return os.path.basename(model)
    return "model.onnx" if _export.is_file(model) else f"{type(model).__name__}.onnx"


def with_remedy(refused: BadInput, own_scores: bool) -> BadInput:
    """The server's remedies are for the command."""
    message = str(refused)
    if "scores differ" in message and own_scores:
        message += (
            " The converter may not reproduce this model, or its way with missing values:"
            " impute those in its pipeline, or try a simpler one."
        )
    elif "needs a model" in message:
        message += "; from Python, deploy the first with live=True"
    return BadInput(message)


def _places(rows: Any, features: Features) -> list[int]:
    """Rows from all over the frame, and some of those that lack each feature, where converters most often fail."""
    most = max(1, min(_MOST_ROWS, _MOST_VALUES // sum(len(feature.columns) for feature in features.all)))
    places = set(range(0, len(rows), -(-len(rows) // most)))
    for name, column in _frames.columns_of(rows).items():
        feature, place = features.find(name) or (None, 0)
        if place == 0 and (feature or any(one.name == name for one in features.all)):
            places.update(_frames.missing_in(column)[:_ROWS_THAT_LACK_ONE])
    return sorted(places)


def _sample(rows: Any, expected: Any, features: Features) -> tuple[Any, list[float] | None]:
    """The rows to check, as pandas, with a column for each element of an embedding."""
    kind = _frames.require_kind(rows)
    if len(rows) == 0:
        raise BadInput("the check needs some rows")
    places = _places(rows, features)
    sample = _frames.take(rows, places)
    frame = sample if kind == "pandas" else _frames.convert(_frames.to_arrow(sample), "pandas")
    frame = frame.rename(columns=str).reset_index(drop=True)
    pandas = _frames.require("pandas", "pandas")
    for feature in features.all:
        if feature.type == "decimal" and feature.name in frame:
            frame[feature.name] = frame[feature.name].astype("float64")
        elif feature.is_vector and feature.name in frame and feature.columns[0] not in frame:
            absent = [None] * len(feature.columns)
            elements = [list(vector) if hasattr(vector, "__len__") else absent for vector in frame[feature.name]]
            frame = pandas.concat([frame, pandas.DataFrame(elements, columns=feature.columns, dtype="float32")], axis=1)
    if expected is None:
        return frame, None
    if isinstance(expected, str):
        if expected not in frame:
            raise BadInput(f"the rows have no column {expected!r} of expected scores")
        return frame, frame[expected].astype("float64").tolist()
    scores = list(expected)
    if len(scores) != len(rows):
        raise BadInput(f"there are {len(scores)} expected scores for {len(rows)} rows")
    return frame, [scores[place] for place in places]


def _of_file(graph: Any, frame: Any, columns: Sequence[str] | None, features: Features) -> Export:
    inputs = [given.name for given in _export.inputs_of(graph)]
    if len(inputs) > 1:
        widths = {feature.name: feature.columns for feature in features.all}
        return Export(graph, {name: widths.get(name, [name]) for name in inputs})
    if not inputs:
        raise BadInput("the ONNX model has no input")
    recorded = {entry.key: entry.value for entry in graph.metadata_props}.get("feature_names")
    names = list(columns or (recorded.split(",") if recorded else filter(features.find, frame.columns)))
    shape = _export.inputs_of(graph)[0].type.tensor_type.shape.dim
    if len(shape) == 2 and shape[1].dim_value not in (0, len(names)):
        raise BadInput(f"the model takes {shape[1].dim_value} columns, not {names}; give their names in `columns`")
    return Export(graph, {inputs[0]: names})


def _require(frame: Any, columns: Sequence[str], features: Features) -> None:
    for column in columns:
        feature, _ = features.locate(column)
        absent = [name for name in (feature.columns if feature.is_vector else [column]) if name not in frame]
        if absent:
            raise BadInput(f"the rows have no column {absent[0]!r}, which the model takes")


def _as_features(frame: Any, features: Features) -> dict[str, list[Any]]:
    given = {}
    for column in frame.columns:
        feature, place = features.find(column) or (None, 0)
        if feature and not feature.is_vector:
            values = _frames.values_of(frame[column])
            # A model's frame often has its flags as numbers.
            flags = feature.type == "boolean"
            given[feature.name] = [
                bool(v) if flags and isinstance(v, int | float) and v in (0, 1) else v for v in values
            ]
        elif feature and place == 0 and all(name in frame for name in feature.columns):
            vectors = frame[feature.columns].astype("float64").to_numpy().tolist()
            given[feature.name] = [vector if vector[0] == vector[0] else None for vector in vectors]
    return given
