"""One contract for every registered encoder: it gives what its own library's pipeline gives."""

import shutil
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import open_clip
import pytest
import timm
import tiny_models
import torch
import transformers
from PIL import Image
from torchvision import transforms

import geoclue
import geoclue_weights
from geoclue import registry
from geoclue.arrays import unit
from geoclue.encoding.devices import Embedder
from geoclue.encoding.gpu import GpuRunner
from geoclue.encoding.texts import embed_texts, logit_scale
from geoclue.encoding.towers import load_tower
from geoclue.reading import read_photos, readable_views
from geoclue_encoders import hf, open_clip_models, resnet, siglip2

TEXTS = ["Malmö, Sweden", "A Street View photo in Côte d'Ivoire.", "fields " * 100]
IMAGENET_VIEW = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


@pytest.fixture(scope="session")
def fake_hub(tmp_path_factory):
    cache = tmp_path_factory.mktemp("hub")
    tiny_models.save_streetclip(tiny_models.snapshot(cache, hf.STREETCLIP.repo))
    configs = tmp_path_factory.mktemp("configs")
    tiny_models.save_clip(tiny_models.snapshot(cache, open_clip_models.CLIP.repo), configs)
    return cache


@pytest.fixture
def stand_ins(fake_hub, monkeypatch):
    """Random models in the Hub's cache, for the models whose real weights are not to be had."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(fake_hub))
    return fake_hub


def by_transformers(name, image, **tokenizing):
    model = transformers.AutoModel.from_pretrained(name).eval()
    pixels = transformers.AutoImageProcessor.from_pretrained(name)(image, return_tensors="pt")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    length = model.config.text_config.max_position_embeddings
    lowered = [text.lower() for text in TEXTS]
    ids = tokenizer(
        lowered, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
    )
    texts = model.get_text_features(input_ids=ids.input_ids).pooler_output
    return model.get_image_features(**pixels).pooler_output, texts, model.logit_scale.exp()


def by_open_clip(name, image, weights=None):
    model, _, view = open_clip.create_model_and_transforms(name, pretrained=weights)
    texts = model.eval().encode_text(open_clip.get_tokenizer(name)(TEXTS))
    return model.encode_image(view(image)[None]), texts, model.logit_scale.exp()


def reference(name, request, image, scratch):
    """How the user names the encoder, and its library's image vector, text vectors and scale."""
    if name.startswith("siglip2"):
        files = siglip2.SMALL
        return name, by_transformers(files.repo, image)
    if name == "hf":
        return "hf:google/siglip-base-patch16-224", by_transformers(
            "google/siglip-base-patch16-224", image
        )
    if name == "resnet50":
        model = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval()
        return name, (model(IMAGENET_VIEW(image)[None]), None, None)
    if name == "open_clip":
        tiny_models.save_open_clip(scratch)
        return f"open_clip:{scratch}", by_open_clip(f"local-dir:{scratch}", image)
    hub = request.getfixturevalue("stand_ins")
    if name == "streetclip":
        return name, by_transformers(hf.STREETCLIP.local_folder(), image)
    if name == "clip":
        weights = open_clip_models.CLIP.local_folder() / "open_clip_model.safetensors"
        return name, by_open_clip("RN50x16-quickgelu", image, str(weights))
    assert name == "isn", f"{name} needs a reference in this test"
    backbone = tiny_models.save_isn(
        tiny_models.snapshot(hub, resnet.G3.repo) / resnet.G3.required[0]
    )
    return name, (backbone(IMAGENET_VIEW(image)[None]).flatten(1), None, None)


def lowest_cosine(found, expected):
    return np.sum(unit(np.asarray(found)) * unit(expected.numpy()), axis=-1).min()


# The default runs the same code as siglip2, and would add gigabytes of download.
@pytest.mark.parametrize(
    "name", sorted(set(registry.installed().encoders.specs) - {"siglip2-large"})
)
def test_it_matches_its_own_library(name, request, palace, tmp_path):
    (scratch := tmp_path / "model").mkdir()
    with torch.no_grad():
        typed, (image, texts, scale) = reference(name, request, Image.open(palace), scratch)
    encoder = registry.load_encoder(typed)
    embedder = Embedder(encoder, "cpu")
    Image.open(palace).save(whole := tmp_path / "whole.png")
    views = torch.tensor(np.stack(list(readable_views([str(whole)], encoder.preprocessing))))
    # Libraries differ by a pixel in where they centre a crop.
    least = 0.99 if encoder.preprocessing.short_side else 0.999
    exact = load_tower(encoder, "image")(views)[:, : encoder.embedding_width]
    assert lowest_cosine(exact, image) > least
    [photo] = read_photos([embedder], [str(whole)], cache=False)
    assert np.linalg.norm(photo.vector) == pytest.approx(1)
    assert lowest_cosine(photo.vector, image) > 0.975
    assert (encoder.text is None) == (texts is None)
    if texts is not None:
        assert lowest_cosine(embed_texts(embedder, TEXTS), texts) > 0.975
        assert logit_scale(encoder) == pytest.approx(scale.item(), rel=1e-3)


def test_the_gpu_path_keeps_texts_of_different_lengths_in_order(stand_ins):
    encoder = registry.load_encoder("streetclip")
    texts = ["Peru", "New Zealand", "Chad"]
    tokens = [np.array(ids) for ids in encoder.text.tokenize(texts)]
    halved = GpuRunner(encoder, "text", "cpu").embed(tokens, alone=True)
    likeness = unit(halved) @ embed_texts(Embedder(encoder, "cpu"), texts).T
    assert likeness.argmax(axis=1).tolist() == [0, 1, 2] and likeness.diagonal().min() > 0.99


def test_without_shipped_vectors_the_cache_does_not_change_an_answer(
    stand_ins, cli, home, palace, flower
):
    predict = ("predict", palace, "--encoder", "streetclip", "--format", "json")
    [cold] = cli(*predict).json
    assert not cold["calibrated"] and "not calibrated" in cold["warnings"][-1]
    assert cold["made_with"]["encoder"] == "streetclip"
    assert cli("predict", flower, "--encoder", "streetclip", "--prior", "Peru").code == 0
    assert cli(*predict).json == [cold]


def test_another_encoder_evaluates_and_calibrates(stand_ins, cli, tmp_path, palace):
    for number in range(100):
        Image.open(palace).crop((number, 0, 300 + number, 300)).save(tmp_path / f"{number}.jpg")
    labels = tmp_path / "crops.csv"
    labels.write_text("image,lat,lon\n" + "".join(f"{n}.jpg,40,116.3\n" for n in range(100)))
    model = ("--encoder", "streetclip")
    recipe = cli("eval", labels, *model, "--method", "hierarchical", "--simulate", "country")
    assert recipe.code == 0 and "Country top 1, % 100.0" in recipe.words
    assert cli("calibrate", labels, *model).code == 0
    ask = ("predict", palace, *model, "--format", "json", "--top", 250, "--calibration")
    before, after = (cli(*ask, name).json[0] for name in ("built-in", "crops"))
    was, now = ({c["code"]: c["probability"] for c in one["countries"]} for one in (before, after))
    assert after["calibrated"] and now["CN"] > 2 * was["CN"]
    assert cli("predict", palace).err == ""  # The default encoder keeps its own calibration.


@pytest.mark.parametrize(
    ("encoder", "said"),
    [
        ("resnet50", "no text side"),
        ("isn", "no text side"),
        ("siglip", "Did you mean siglip2"),
        ("hf", "hf:REPO_OR_FOLDER"),
        ("open_clip:RN50x16/openai", "RN50x16-quickgelu/openai"),
        ("open_clip:ViT-B-32/nothing", "ViT-B-32/"),
    ],
)
def test_no_encoder_stands_in_for_another(cli, palace, encoder, said):
    run = cli("predict", palace, "--encoder", encoder)
    assert run.code == 2 and said in run.err and not run.out


def test_missing_weights_are_an_error_and_not_random_numbers(stand_ins, cli, tmp_path, palace):
    folder = shutil.copytree(hf.STREETCLIP.local_folder(), tmp_path / "model")
    weights = torch.load(folder / "pytorch_model.bin")
    del weights["visual_projection.weight"]
    torch.save(weights, folder / "pytorch_model.bin")
    run = cli("predict", palace, "--encoder", f"hf:{folder}")
    assert run.code == 1 and "visual_projection" in run.err


def test_a_folder_without_a_tokenizer_is_an_error(stand_ins, cli, tmp_path, palace):
    ignore = shutil.ignore_patterns("token*", "vocab*", "merges*")
    folder = shutil.copytree(hf.STREETCLIP.local_folder(), tmp_path / "model", ignore=ignore)
    run = cli("predict", palace, "--encoder", f"hf:{folder}")
    assert run.code == 1 and "no tokenizer" in run.err and not run.out


def test_a_tokenizer_that_cannot_tell_words_apart_is_an_error(home):
    encoder = registry.load_encoder("siglip2")
    deaf = replace(encoder.text, tokenize=lambda texts: [[0] * 64 for _ in texts])
    with pytest.raises(geoclue.ModelError, match="cannot tell words apart"):
        embed_texts(Embedder(replace(encoder, text=deaf), "cpu"), ["Peru"])


@pytest.mark.parametrize(
    "name", sorted(p.name for p in siglip2.load_small().shipped.glob("*.[nj]*"))
)
def test_a_missing_or_damaged_shipped_file_is_named(cli, tmp_path, monkeypatch, palace, name):
    folder = shutil.copytree(siglip2.load_small().shipped, tmp_path / "siglip2")
    monkeypatch.setattr(geoclue_weights, "FOLDER", tmp_path)
    if name != "scales.npz":  # Only compiling reads it.
        (folder / name).write_bytes((folder / name).read_bytes()[:-40])
        run = cli("predict", palace)
        assert run.code == 1 and f"{name} is damaged" in run.err
    (folder / name).unlink()
    if name == "manifest.json":
        (folder / "streets.npz").unlink()
        assert not geoclue.Locator().predict(palace).calibrated
    else:
        assert f"{name} is missing" in cli("predict", palace).err


class Touch:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickled_code_in_weights_never_runs(stand_ins, cli, tmp_path, palace):
    marker, folder = (
        tmp_path / "ran",
        shutil.copytree(hf.STREETCLIP.local_folder(), tmp_path / "model"),
    )
    torch.save(
        {"state_dict": {"w": torch.ones(1)}, "extra": Touch(marker)}, folder / "pytorch_model.bin"
    )
    with pytest.raises(geoclue.ModelError, match="without running code"):
        geoclue.read_tensors(folder / "pytorch_model.bin")
    assert cli("predict", palace, "--encoder", f"hf:{folder}").code == 1
    assert not marker.exists()
