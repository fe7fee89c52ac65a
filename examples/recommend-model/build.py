"""Writes the recommend example's model: a logistic function of match, popularity and watched.

Its weights are chosen, not trained. Run it from the project's root, with the package onnx installed.
"""

import onnx
from onnx import TensorProto, helper

WEIGHTS = [4.0, 0.3, -1.5]
BIAS = -3.0

graph = helper.make_graph(
    [
        helper.make_node("Gemm", ["features", "weights", "bias"], ["logit"]),
        helper.make_node("Sigmoid", ["logit"], ["score"]),
    ],
    "recommend",
    [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, len(WEIGHTS)])],
    [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    [
        helper.make_tensor("weights", TensorProto.FLOAT, [len(WEIGHTS), 1], WEIGHTS),
        helper.make_tensor("bias", TensorProto.FLOAT, [1], [BIAS]),
    ],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
onnx.checker.check_model(model)
onnx.save(model, "examples/src/main/resources/dev/freshet/examples/recommend/recommend.onnx")
