"""Turns a torch tower into the fastest onnxruntime graph that still agrees with it."""

import gc
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx_ir as ir
import onnxscript.optimizer
import torch
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

from geoclue import progress
from geoclue.arrays import Floats, unit
from geoclue.encoding import probes, quantize, sessions
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.loading import first_line, quietly
from geoclue.encoding.texts import tokenize
from geoclue.encoding.towers import Side, load_tower
from geoclue.errors import ModelError

SCALES_FILE = "scales.npz"
# From fastest to most exact; "mixed" keeps the MLP output layers in fp32.
PRECISIONS = ("int8", "mixed", "fp32")
# A sound int8 graph scores 0.98 to 0.995 on average, and the large model 0.94 on one photo in a
# hundred; a broken one 0.8. One hard photo in the first run must not make every later run slower.
LEAST_MEAN_COSINE, _LEAST_ON_PHOTOS, _ONE_HARD_PHOTO = 0.98, 0.96, 0.06

Inputs = Sequence[NDArray[Any]]


def compile_tower(encoder: Encoder, side: Side, samples: Inputs, folder: Path) -> dict[str, Any]:
    """Write the graph to `folder`, and return its precision and measured agreement."""
    with progress.task(f"Compiling the {side} model for this machine (once)", 4) as advance:
        tower = load_tower(encoder, side)
        measuring, checking = _probe_inputs(encoder, side)
        checking = [*samples, *checking]
        with torch.inference_mode():
            expected = np.stack([tower(torch.tensor(one[None]))[0].numpy() for one in checking])
        advance(1)
        exported = export(encoder, tower, measuring)
        del tower
        gc.collect()  # The graph has its own copy of the weights, and a laptop has room for one.
        advance(1)
        scales = _shipped_scales(encoder, exported) or measure_scales(exported, measuring, folder)
        advance(1)
        for precision in PRECISIONS:
            _save(exported.clone(), precision, scales, folder)
            embedding = slice(encoder.embedding_width if side == "image" else None)
            # One photo and a folder run different kernels on some processors.
            cosines = np.min(
                [
                    np.sum(unit(found[:, embedding]) * unit(expected[:, embedding]), axis=1)
                    for found in (_run(folder, alone, checking) for alone in (True, False))
                ],
                axis=0,
            )
            # Generated inputs are the easier ones, and must not hide drift on the real ones.
            real, generated = np.split(cosines, [len(samples)])
            means = [float(part.mean()) for part in (generated, real) if part.size]
            bars = LEAST_MEAN_COSINE, _LEAST_ON_PHOTOS - _ONE_HARD_PHOTO / max(len(real), 1)
            cosine = min(means)
            if all(mean >= bar for mean, bar in zip(means, bars, strict=False)):
                advance(1)
                return {"precision": precision, "cosine": cosine}
            progress.notice(f"In {precision}, {encoder.name} drifts here (cosine {cosine:.3f}).")
    raise ModelError(f"The compiled {side} model of {encoder.name} disagrees with the original.")


def export(encoder: Encoder, tower: torch.nn.Module, inputs: Inputs) -> ir.Model:
    """An fp32 graph for one input at a time, of any length if the inputs' lengths differ."""
    varies = len({len(one) for one in inputs}) > 1
    example = torch.tensor(max(inputs, key=len)[None])
    try:
        with quietly():
            program = torch.onnx.export(
                tower,
                (example,),
                dynamic_shapes=({1: torch.export.Dim.DYNAMIC},) if varies else None,
                opset_version=23,  # The first with attention as one operator.
                verbose=False,
            )
            assert program is not None
            # By default, large weights would be transposed again on every call.
            onnxscript.optimizer.fold_constants(
                program.model, input_size_limit=2**26, output_size_limit=2**26
            )
    except torch.onnx.OnnxExporterError as error:
        cause = first_line(error.__cause__ or error)
        raise ModelError(f"{encoder.name} cannot be compiled for the CPU: {cause}") from error
    quantize.halve_vocabulary(program.model)
    RemoveUnusedNodesPass()(program.model)
    return program.model


def measure_scales(exported: ir.Model, inputs: Inputs, scratch: Path) -> dict[str, Floats]:
    """Run the fp32 graph on `inputs` and note what reaches each linear layer."""
    model = exported.clone()
    layers = list(quantize.linear_layers(model.graph))
    if not layers:
        return {}
    sources = list(dict.fromkeys(layer.source for layer in layers))
    model.graph.outputs[:] = sources
    with TemporaryDirectory(dir=scratch) as temporary:
        session = sessions.open_plain(_write(model, Path(temporary)))
        seen: dict[ir.Value, list[Floats]] = {source: [] for source in sources}
        for one in inputs:
            for source, values in zip(sources, sessions.run_all(session, one), strict=True):
                rows = values.reshape(-1, values.shape[-1])
                seen[source].append(np.stack([np.abs(rows).max(axis=0), rows.mean(axis=0)]))
        del session
    return {layer.key: np.mean(seen[layer.source], axis=0) for layer in layers}


def _run(folder: Path, alone: bool, inputs: Inputs) -> Floats:
    """The session ends with the call: Windows cannot overwrite a mapped file."""
    session = sessions.open_compiled(folder, alone)
    return np.stack([sessions.run(session, one) for one in inputs])


def _probe_inputs(encoder: Encoder, side: Side) -> tuple[Inputs, Inputs]:
    """Inputs to measure scales on, and different ones to check the result on."""
    if side == "image":
        views = probes.generated_views(encoder.preprocessing.size, count=6, seed=0)
        return views[:4], views[4:]
    tokens = tokenize(encoder, probes.PROBE_TEXTS)
    return [ids for index, ids in enumerate(tokens) if index % 3], tokens[::3]


def _shipped_scales(encoder: Encoder, exported: ir.Model) -> quantize.Scales | None:
    """A few layers, such as those that embed regions, may have none, and so stay in fp32."""
    shipped = encoder.bundle.arrays(SCALES_FILE) or {}
    keys = [layer.key for layer in quantize.linear_layers(exported.graph)]
    found = {key: shipped[key] for key in keys if key in shipped}
    return found if len(found) >= 0.9 * len(keys) else None


def _save(model: ir.Model, precision: str, scales: quantize.Scales, folder: Path) -> None:
    if precision != "fp32":
        layers = (one for one in quantize.linear_layers(model.graph) if one.key in scales)
        chosen = [layer for layer in layers if precision == "int8" or not layer.narrows]
        quantize.quantize(model, chosen, scales)
    with TemporaryDirectory(dir=folder) as temporary:
        sessions.optimize(_write(model, Path(temporary)), folder)


def _write(model: ir.Model, folder: Path) -> Path:
    RemoveUnusedNodesPass()(model)
    path = folder / "plain.onnx"
    ir.save(model, path, external_data="plain.bin")
    return path
