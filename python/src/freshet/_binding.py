"""Binds a model's columns to a scorer's features by name, whatever their order."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freshet._export import Export, inputs_of
from freshet._frames import require
from freshet._routing import fold
from freshet.errors import BadInput


@dataclass(frozen=True)
class Feature:
    """`type` is as in the catalog, such as `double` or `vector[4]`."""

    name: str
    type: str

    @property
    def is_vector(self) -> bool:
        return self.type.startswith("vector[")

    @property
    def columns(self) -> list[str]:
        """A model has a column for each element of an embedding, as a training set's file does."""
        return [f"{self.name}_{place}" for place in range(int(self.type[7:-1]))] if self.is_vector else [self.name]


class Features:
    """Those of a scorer's service, in its order."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.all = list(features)
        self._places = {
            column: (feature, place) for feature in features for place, column in enumerate(feature.columns)
        }

    def find(self, column: str) -> tuple[Feature, int] | None:
        """The feature that gives a column, and its place in that."""
        alike = [name for name in self._places if fold(name) == fold(column)]
        return self._places.get(column) or (self._places[alike[0]] if len(alike) == 1 else None)

    def locate(self, column: str) -> tuple[Feature, int]:
        found = self.find(column)
        if found is None:
            nearest = difflib.get_close_matches(column, self._places, 1)
            raise BadInput(
                f"the model takes {column!r}, which is no feature of the scorer"
                + (f"; did you mean {nearest[0]!r}?" if nearest else f"; it has {[one.name for one in self.all]}")
            )
        return found

    def bind(self, export: Export) -> bytes:
        """The model, with inputs that the server fills rightly: all features in order, or each by its name."""
        graph = export.graph
        inputs = inputs_of(graph)
        places = {given.name: [self.locate(column) for column in export.feeds[given.name]] for given in inputs}
        if len(inputs) == 1 and places[inputs[0].name] == list(self._places.values()):
            return bytes(graph.SerializeToString())
        for given in inputs:
            feature = places[given.name][0][0]
            if fold(given.name) != fold(feature.name) or export.feeds[given.name] != feature.columns:
                _assemble(graph, given, places[given.name])
        if len(inputs_of(graph)) == 1 and len(self.all) > 1:
            # The server would fill a lone input with all features.
            spare = next(one for one in self.all if fold(one.name) != fold(inputs_of(graph)[0].name))
            _add_input(graph, spare)
        for entry in [entry for entry in graph.metadata_props if entry.key == "feature_names"]:
            graph.metadata_props.remove(entry)
        return bytes(graph.SerializeToString())


def _add_input(graph: Any, feature: Feature) -> None:
    onnx = require("onnx", "onnx")
    if all(given.name != feature.name for given in graph.graph.input):
        kind = onnx.TensorProto.STRING if feature.type == "string" else onnx.TensorProto.DOUBLE
        graph.graph.input.append(onnx.helper.make_tensor_value_info(feature.name, kind, [None, len(feature.columns)]))


def _assemble(graph: Any, target: Any, places: list[tuple[Feature, int]]) -> None:
    """Replaces an input by nodes that gather it from inputs that are named as the features."""
    onnx = require("onnx", "onnx")
    name, kind = target.name, target.type.tensor_type.elem_type
    graph.graph.input.remove(target)
    gathered = f"{name}:gathered"
    for node in graph.graph.node:
        node.input[:] = [gathered if given == name else given for given in node.input]
    used = list(dict.fromkeys(feature for feature, _ in places))
    side_by_side = [(feature, place) for feature in used for place in range(len(feature.columns))]
    order = [side_by_side.index(place) for place in places]
    graph.graph.initializer.append(
        onnx.helper.make_tensor(f"{name}:order", onnx.TensorProto.INT64, [len(order)], order)
    )
    for feature in used:
        _add_input(graph, feature)
    nodes = [
        onnx.helper.make_node("Concat", [feature.name for feature in used], [f"{name}:all"], axis=1),
        onnx.helper.make_node("Gather", [f"{name}:all", f"{name}:order"], [f"{name}:ordered"], axis=1),
        onnx.helper.make_node("Cast", [f"{name}:ordered"], [gathered], to=kind),
    ]
    for node in reversed(nodes):
        graph.graph.node.insert(0, node)
    standard = [opset for opset in graph.opset_import if opset.domain == ""]
    if not standard:
        graph.opset_import.append(onnx.helper.make_opsetid("", 13))
    elif all(node.domain for node in graph.graph.node[len(nodes) :]):
        standard[0].version = max(standard[0].version, 13)
    # From here on, a constant need not be listed among the inputs.
    graph.ir_version = max(graph.ir_version, 4)
