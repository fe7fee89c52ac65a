"""Turns a fitted model into ONNX, and gives its scores as Python does."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freshet._frames import require
from freshet.errors import BadInput

_TENSOR = "freshet_input"
_OPSETS = {"": 15, "ai.onnx.ml": 3}


@dataclass(frozen=True)
class Export:
    """An ONNX model, with the columns that fill each of its inputs."""

    graph: Any
    feeds: dict[str, list[str]]


def is_file(model: object) -> bool:
    return isinstance(model, str | os.PathLike | bytes) or type(model).__name__ == "ModelProto"


def load(model: Any) -> Any:
    """The ONNX model of a file, with any weights that lie beside it."""
    onnx = require("onnx", "onnx")
    if isinstance(model, onnx.ModelProto):
        return copy.deepcopy(model)
    try:
        return onnx.load_from_string(model) if isinstance(model, bytes) else onnx.load(os.fspath(model), "protobuf")
    except require("google.protobuf.message", "onnx").DecodeError:
        raise BadInput("the model is not an ONNX file") from None


def inputs_of(graph: Any) -> list[Any]:
    constants = {tensor.name for tensor in graph.graph.initializer}
    return [given for given in graph.graph.input if given.name not in constants]


def unwrap(model: Any) -> Any:
    """The model that a search of parameters has found, or else the model itself."""
    return getattr(model, "best_estimator_", model)


def columns_of(model: Any) -> list[str] | None:
    """Those that it was trained on, if it knows their names."""
    names: Any
    if _is_booster(model, "lightgbm"):
        names = model.feature_name()
    elif _is_booster(model, "xgboost"):
        names = model.feature_names
    elif not hasattr(model, "predict"):
        raise BadInput(f"a {type(model).__name__} is no scikit-learn, XGBoost or LightGBM model, nor an ONNX file")
    else:
        require("sklearn.utils.validation", "models").check_is_fitted(model)
        names = getattr(model, "feature_names_in_", None)
    return None if names is None or names[0] == "Column_0" else [str(name) for name in names]


def _package_of(model: object) -> str:
    return type(model).__module__.partition(".")[0]


def _is_booster(model: object, package: str) -> bool:
    return type(model).__name__ == "Booster" and _package_of(model) == package


def predict(model: Any, frame: Any, positive_class: str | None) -> Any:
    """The score that the scorer should give each row: a probability where there is one."""
    given = frame if columns_of(model) else frame.astype("float64").to_numpy()
    if _is_booster(model, "xgboost"):
        return _of_class(model.inplace_predict(given), None, positive_class)
    if hasattr(model, "predict_proba"):
        return _of_class(model.predict_proba(given), list(model.classes_), positive_class)
    if hasattr(model, "decision_function") and hasattr(model, "classes_"):
        return _of_class(model.decision_function(given), list(model.classes_), positive_class)
    return _of_class(model.predict(given), None, positive_class)


def run(export: Export, frame: Any, positive_class: str | None) -> Any:
    """The same for an ONNX model, by ONNX Runtime."""
    onnx = require("onnx", "onnx")
    tensors = {}
    for given in inputs_of(export.graph):
        kind = given.type.tensor_type
        values = frame[export.feeds[given.name]].astype(onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)).to_numpy()
        tensors[given.name] = values.ravel() if len(kind.shape.dim) == 1 else values
    session = require("onnxruntime", "onnx").InferenceSession(export.graph.SerializeToString())
    # A classifier gives its labels first.
    output = session.run(None, tensors)[-1]
    if isinstance(output, list):
        classes = list(output[0])
        output = require("numpy", "onnx").array([[row[name] for name in classes] for row in output])
        return _of_class(output, classes, positive_class)
    return _of_class(output, None, positive_class)


def _of_class(scores: Any, classes: Sequence[Any] | None, positive_class: str | None) -> Any:
    if scores.ndim == 1 or scores.shape[1] == 1:
        return scores.ravel()
    names = [str(name).lower() for name in classes or range(scores.shape[1])]
    wanted = [positive_class.lower()] if positive_class else ["1", "1.0", "true"]
    # Where the scorer names no class of these, the server refuses the model, and says what to declare.
    return scores[:, next((place for place, name in enumerate(names) if name in wanted), -1)]


def convert(model: Any, columns: list[str], texts: set[str]) -> Export:
    steps = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    if _has_categories(steps[-1]) or (texts and len(steps) == 1):
        raise BadInput(
            "a model's own handling of categories cannot be converted to ONNX;"
            " put it in a pipeline, after a ColumnTransformer with a OneHotEncoder"
        )
    by_name = bool(texts) or type(steps[0]).__name__ == "ColumnTransformer"
    feeds = {column: [column] for column in columns} if by_name else {_TENSOR: columns}
    try:
        return Export(_convert(model, steps[-1], feeds, texts), feeds)
    except ModuleNotFoundError:
        raise
    except Exception as failure:
        raise BadInput(f"the {type(model).__name__} cannot be converted to ONNX: {failure}") from failure


def _has_categories(model: Any) -> bool:
    package = _package_of(model)
    if package == "xgboost":
        return "c" in ((model if _is_booster(model, package) else model.get_booster()).feature_types or ())
    if package == "lightgbm":
        return bool((model if _is_booster(model, package) else model.booster_).pandas_categorical)
    return False


def _convert(model: Any, last: Any, feeds: dict[str, list[str]], texts: set[str]) -> Any:
    package = _package_of(last)
    if package == "xgboost":
        model = copy.deepcopy(model)
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        booster = last if _is_booster(last, package) else last.get_booster()
        # The converter knows columns only by number.
        booster.feature_names = booster.feature_types = None
    boosted = package in ("xgboost", "lightgbm")
    alone = boosted and last is model
    types = require("onnxmltools.convert.common.data_types" if alone else "skl2onnx.common.data_types", "models")
    inputs = [
        (name, (types.StringTensorType if name in texts else types.FloatTensorType)([None, len(columns)]))
        for name, columns in feeds.items()
    ]
    # A tensor is quicker to read than a map, but does not name the classes.
    classes = [str(name) for name in getattr(last, "classes_", ["0", "1"])]
    named = classes != [str(number) for number in range(len(classes))] and classes != ["False", "True"]
    if alone:
        tools = require("onnxmltools", "models")
        if package == "xgboost":
            return tools.convert_xgboost(model, initial_types=inputs, target_opset=_OPSETS[""])
        return tools.convert_lightgbm(model, initial_types=inputs, target_opset=_OPSETS[""], zipmap=named)
    if boosted:
        _register(last, package)
    options = {id(last): {"zipmap": named}} if hasattr(last, "classes_") else None
    return require("skl2onnx", "models").convert_sklearn(model, None, inputs, target_opset=_OPSETS, options=options)


def _register(step: Any, package: str) -> None:
    """Lets a scikit-learn pipeline end in a model of XGBoost or LightGBM."""
    module = {"xgboost": "XGBoost", "lightgbm": "LightGbm"}[package]
    converters = require(f"onnxmltools.convert.{package}.operator_converters.{module}", "models")
    shapes = require("skl2onnx.common.shape_calculator", "models")
    classifies = hasattr(step, "classes_")
    require("skl2onnx", "models").update_registered_converter(
        type(step),
        f"Freshet{type(step).__name__}",
        shapes.calculate_linear_classifier_output_shapes
        if classifies
        else shapes.calculate_linear_regressor_output_shapes,
        getattr(converters, f"convert_{package}"),
        options={"nocl": [True, False], "zipmap": [True, False, "columns"]} if classifies else {"split": None},
    )
