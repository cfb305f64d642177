import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from geoclue import Encoder, ModelError, Preprocessing, registry
from geoclue.arrays import unit
from geoclue.encoding import compiler, devices, gpu, quantize
from geoclue.encoding.cpu import CpuRunner
from geoclue.encoding.towers import load_tower
from geoclue.reading import readable_views

VIEW = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)


def small_encoder(revision):
    def tower():
        torch.manual_seed(0)
        layers = torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.Linear(128, 32)
        return torch.nn.Sequential(torch.nn.Flatten(2), *layers, torch.nn.Flatten(1))

    return Encoder("small", revision, Preprocessing(8, (0.5,) * 3, (0.5,) * 3, "bilinear"), tower)


@given(st.integers(0, 1000), st.integers(1, 40))
def test_rounded_weights_cannot_overflow_sixteen_bits(seed, rows):
    weights = np.random.default_rng(seed).standard_cauchy((rows, 5)).astype(np.float32)
    codes, step = quantize.round_weights(weights)
    wide = codes.astype(int)
    assert np.abs(255 * (wide[:-1:2] + wide[1::2])).max(initial=0) <= 32767
    assert (np.abs(codes * step - weights) <= step * 0.501).all()


def test_the_small_model_runs_in_int8_and_agrees_with_fp32(data):
    encoder = registry.load_encoder("siglip2")
    files = [str(path) for path in sorted((data / "im2gps3k" / "images").iterdir())[::250]]
    views = list(readable_views(files, encoder.preprocessing))
    tower = CpuRunner(encoder, "image", lambda: views[:3])
    exact = load_tower(encoder, "image")(torch.tensor(np.stack(views))).numpy()
    compiled = tower.embed(views, alone=True)
    assert tower.precision.startswith("int8")
    assert np.sum(unit(compiled) * unit(exact), axis=1).mean() >= 0.99
    assert tower.embed(views[:2], alone=False) == pytest.approx(compiled[:2], abs=1e-4)


def test_drift_falls_back_to_a_more_exact_precision(monkeypatch):
    def useless_scales(exported, *_):
        layers = quantize.linear_layers(exported.graph)
        return {one.key: np.full((2, len(one.weight)), [[1.0], [1e4]]) for one in layers}

    monkeypatch.setattr(compiler, "measure_scales", useless_scales)
    assert CpuRunner(small_encoder("drifting"), "image", lambda: [VIEW]).precision.startswith(
        "fp32"
    )


def test_two_runs_compile_once_and_damage_is_repaired(monkeypatch):
    calls, original = [], compiler.compile_tower
    monkeypatch.setattr(
        compiler, "compile_tower", lambda *given: calls.append(1) or original(*given)
    )

    def open_tower(_=None):
        return CpuRunner(small_encoder("shared"), "image", lambda: [VIEW])

    with ThreadPoolExecutor(2) as pool:
        folder = next(pool.map(open_tower, range(2))).folder
    expected = open_tower().embed([VIEW], alone=True)
    assert (
        len(calls) == 1
        and json.loads((folder / "manifest.json").read_text())["precision"] == "int8"
    )
    for count, name in enumerate(("graph.onnx", "weights.bin", "manifest.json"), 2):
        state = (folder / name).stat()
        with (folder / name).open("r+b") as file:
            file.seek(state.st_size // 4)
            file.write(bytes(state.st_size // 4))
        os.utime(folder / name, ns=(state.st_atime_ns, state.st_mtime_ns))
        assert open_tower().embed([VIEW], alone=False) == pytest.approx(expected, abs=1e-5)
        assert len(calls) == count


def test_drift_in_the_kernels_that_only_a_folder_uses_is_noticed(monkeypatch):
    run, precisions = compiler._run, []
    save = compiler._save
    monkeypatch.setattr(compiler, "_save", lambda *a: precisions.append(a[1]) or save(*a))

    def run_badly(folder, alone, inputs):
        return run(folder, alone, inputs) * (1 if alone or precisions[-1] != "int8" else -1)

    monkeypatch.setattr(compiler, "_run", run_badly)
    assert CpuRunner(small_encoder("arm"), "image", lambda: [VIEW]).precision.startswith("mixed")


@pytest.fixture
def a_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_likely_gpu", lambda: "cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    devices._gpu_or_cpu.cache_clear()
    yield
    devices._gpu_or_cpu.cache_clear()


def test_auto_takes_a_gpu_only_for_work_that_repays_it(a_gpu, monkeypatch):
    monkeypatch.setattr(gpu, "_try_out", lambda device: None)
    assert [devices.choose_device("auto", work) for work in (1, 100_000)] == ["cpu", "cuda"]
    with pytest.raises(ModelError, match="--device cpu"):
        devices.choose_device("mps", 1)


def test_auto_passes_over_a_gpu_that_torch_has_no_code_for(a_gpu, monkeypatch, caplog):
    def fail(device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(gpu, "_try_out", fail)
    with caplog.at_level("INFO", "geoclue"):
        assert [devices.choose_device("auto", 100_000) for _ in range(2)] == ["cpu", "cpu"]
    [message] = caplog.messages
    assert "Going on with the CPU" in message and "no kernel image" in message
    with pytest.raises(ModelError, match="no kernel image"):
        devices.choose_device("cuda", 1)


def test_an_apple_gpu_that_lacks_memory_says_so(monkeypatch):
    def fail(*_):
        raise RuntimeError("MPS backend out of memory (MPS allocated: 8.9 GB)")

    monkeypatch.setattr(gpu.GpuRunner, "_forward", fail)
    with pytest.raises(ModelError, match="out of memory; free some"):
        gpu.GpuRunner(small_encoder("apple"), "image", "mps").embed([VIEW], alone=True)
