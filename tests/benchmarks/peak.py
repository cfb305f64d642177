"""How close the compiled encoder runs to one core's int8 peak: `peak.py`."""

import time

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import geoclue

# Multiply-adds of ViT-L/16 on 256 patches: its layers' matrices, its attention, and its ends.
PHOTO = 24 * 256 * (12 * 1024**2 + 2 * 256 * 1024) + 256 * (768 * 1024 + 2 * 1024**2)


def fastest(work):
    times = []
    for _ in range(12):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def product_rate(rows, inner, columns):
    weights = numpy_helper.from_array(np.ones((inner, columns), np.int8), "w")
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w"], ["y"])],
        "peak",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, (rows, inner))],
        [helper.make_tensor_value_info("y", TensorProto.INT32, None)],
        [weights],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = {"x": np.ones((rows, inner), np.uint8)}
    return rows * inner * columns / fastest(lambda: session.run(None, inputs))


peak = max(
    product_rate(*shape) for shape in ((1536, 768, 768), (384, 3072, 768), (768, 1536, 1536))
)
tower, view = (
    geoclue.Locator(device="cpu").resources.embedder.runner("image", 1),
    np.ones((256, 256, 3), np.uint8),
)
reached = PHOTO / fastest(lambda: tower.embed([view], alone=False))
print(
    f"peak {peak / 1e9:.0f} billion multiply-adds a second; the encoder {reached / peak:.0%} of it"
)
