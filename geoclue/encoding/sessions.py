"""onnxruntime sessions, set up to start quickly."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from geoclue.arrays import Floats
from geoclue.threads import allowed_cores

type Session = onnxruntime.InferenceSession
RUNTIME_VERSION: str = onnxruntime.__version__
GRAPH = "graph.onnx"
_WEIGHTS = "weights.bin"

# For Windows, whose builds log to the system. The rest is switched off in geoclue/__init__.py.
onnxruntime.disable_telemetry_events()


def optimize(plain: Path, folder: Path) -> None:
    """Store the graph as this processor runs it, with weights that later runs only map."""
    options = _options(allowed_cores())
    options.optimized_model_filepath = str(folder / GRAPH)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", _WEIGHTS
    )
    _open(plain, options)


def open_compiled(folder: Path, alone: bool) -> Session:
    """For one call `alone` on every core, or for many side by side on one core each."""
    options = _options(allowed_cores() if alone else 1)
    if alone:  # Packing the weights ahead takes half as long as a photo, and saves 3% of each.
        options.add_session_config_entry("session.disable_prepacking", "1")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return _open(folder / GRAPH, options)


def open_plain(path: Path) -> Session:
    options = _options(allowed_cores())
    options.add_session_config_entry("session.disable_prepacking", "1")  # It copies the weights.
    return _open(path, options)


def open_small(model: bytes) -> Session:
    """For a network that takes milliseconds: one core a call, and no memory kept between calls."""
    options = _options(1)
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_all(session: Session, one: NDArray[Any]) -> list[Floats]:
    """Every output of the graph for one input, each with its batch axis."""
    outputs: list[Floats] = session.run(None, {session.get_inputs()[0].name: one[None]})
    return outputs


def run(session: Session, one: NDArray[Any]) -> Floats:
    """The vector for one input. In a batch, int8 rounding would depend on the other inputs."""
    vector: Floats = run_all(session, one)[0][0]
    return vector


def _options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Errors are raised too, and reported once that way.
    # Otherwise idle workers spin on after a run, on the cores that the next step needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _open(path: Path, options: onnxruntime.SessionOptions) -> Session:
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
