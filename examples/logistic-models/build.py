"""Writes the two small logistic models: the recommend example's, and the one that `freshet init` gives a new project.

Their weights are chosen, not trained. Run it from the project's root, with the package onnx installed.
"""

import onnx
from onnx import TensorProto, helper


def save(name, weights, bias, folder):
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["features", "weights", "bias"], ["logit"]),
            helper.make_node("Sigmoid", ["logit"], ["score"]),
        ],
        name,
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, len(weights)])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
        [
            helper.make_tensor("weights", TensorProto.FLOAT, [len(weights), 1], weights),
            helper.make_tensor("bias", TensorProto.FLOAT, [1], [bias]),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(model)
    onnx.save(model, f"{folder}/{name}.onnx")


# Of match, popularity and watched.
save("recommend", [4.0, 0.3, -1.5], -3.0, "examples/src/main/resources/dev/freshet/examples/recommend")
# Of count_5m and spike.
save("risk", [1.0, 1.0], -5.0, "cli/src/main/resources/dev/freshet/cli/scaffold")
