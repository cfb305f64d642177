import json
import os
import pickle
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import tiny_models
import torch
from conftest import COLOURS, in_two_processes
from safetensors.numpy import load_file
from torch.nn import functional

import geoclue
from geoclue.models import release
from geoclue.models.network import G3
from geoclue.models.stored import TrainedModel
from geoclue.training import loop
from geoclue.training.recipes import PAPER
from geoclue_encoders import open_clip_models


@pytest.fixture(autouse=True)
def never_blank(monkeypatch):
    """A random encoder takes photos for blanks at random."""
    monkeypatch.setattr("geoclue.evidence.scenes._BLANK_LEAD", 2)


def training(toy, out, *more):
    encoder = ["--encoder", f"hf:{toy / 'encoder'}", "--clue-encoder", "same"]
    return ["train", toy / "photos", "--out", out, *encoder, "--clues", toy / "guide.txt", *more]


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_the_folded_head_is_the_network_and_the_network_is_the_papers():
    torch.manual_seed(0)
    clues, images = torch.randn(7, 5) + 3, [torch.randn(9, 4), torch.randn(9, 6)]
    network = G3([4, 6], 2, 3, clues)
    network(images)  # Moves batch norm's statistics away from 0 and 1.
    with torch.no_grad():
        logits, attention = network.eval()(images)
        scores = torch.sigmoid(torch.relu(network.attention(network.attention_norm(images[1]))))
        by_hand = network.classifier(
            network.norm(torch.cat([images[0], scores @ clues, images[1]], 1))
        )
    folded = network.folded().forward([image.numpy() for image in images])
    assert torch.allclose(logits, by_hand)
    assert folded[0] == pytest.approx(logits.numpy(), abs=1e-4)
    assert folded[1] == pytest.approx(attention.numpy(), abs=1e-5)


def test_the_papers_loss_and_schedule():
    logits, about = torch.tensor([[2.0, -1.0]]), torch.tensor([[1.0, 0.0]])
    by_hand = (50 * functional.softplus(-logits[0, 0]) + functional.softplus(logits[0, 1])) / 2
    assert loop.attention_loss(logits, about, PAPER.positive_weight) == pytest.approx(by_hand)
    assert [1 / PAPER.schedule(epoch) for epoch in (3.9, 4, 8, 12, 13, 14)] == [1, 2, 4, 8, 16, 32]


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_a_trained_model_predicts_listens_to_priors_and_shows_its_clues(cli, toy, tmp_path, recipe):
    assert cli(*training(toy, tmp_path / "model", "--recipe", recipe)).code == 0
    model = shutil.move(tmp_path / "model", tmp_path / "moved")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "moved"]
    ask = ["predict", toy / "photos" / "Kenya" / "0.png", "--model", model, "--format", "json"]
    [record] = cli(*ask).json
    assert record["countries"][0]["code"] == record["places"][0]["country"] == "KE"
    assert record["made_with"]["model"] == str(model) and not record["calibrated"]
    attended = ["Red soil lines the roads of Kenya."] if recipe == "paper" else []
    assert [clue["text"] for clue in record["clues"][:1]] == attended
    assert cli(*ask, "--prior", "Norway").json[0]["countries"][0]["code"] == "NO"
    scored = cli("eval", toy / "photos", "--model", model, "--split", "test", "--format", "json")
    assert scored.json["figures"]["country_top_1"]["value"] > 90 and "trained on" not in scored.err
    assert "trained on 144" in cli("eval", toy / "photos", "--model", model).err


def test_training_is_seeded_and_overwrites_nothing_unasked(cli, toy, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli(*training(toy, tmp_path / name, "--seed", seed, "--recipe", "paper"))
    a, b, c = (weights(tmp_path / name)["weight"].tobytes() for name in "abc")
    assert a == b != c
    assert "--overwrite" in cli(*training(toy, tmp_path / "a")).err
    assert cli(*training(toy, toy / "photos", "--overwrite")).code == 2
    assert weights(tmp_path / "a")["weight"].tobytes() == a
    again = "--seed", 2, "--recipe", "paper", "--overwrite"
    assert cli(*training(toy, tmp_path / "a", *again)).code == 0
    assert weights(tmp_path / "a")["weight"].tobytes() == c


def test_a_stopped_run_resumes_to_the_same_model(cli, toy, tmp_path, monkeypatch):
    cli(*training(toy, tmp_path / "whole", "--recipe", "paper"))
    save = loop._save

    def save_then_stop(state, path):
        save(state, path)
        if state["step"] == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "SAVED_EVERY_SECONDS", -1)
    monkeypatch.setattr(loop, "_save", save_then_stop)
    command = training(toy, tmp_path / "resumed", "--recipe", "paper")
    assert cli(*command).code != 0 and not (tmp_path / "resumed").exists()
    assert "Resuming from step 7" in cli(*command).err
    for name, array in weights(tmp_path / "whole").items():
        assert (weights(tmp_path / "resumed")[name] == array).all()


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_two_processes_match_one(cli, toy, tmp_path, recipe):
    cli(*training(toy, tmp_path / "one", "--recipe", recipe, "--no-cache"))
    command = training(toy, tmp_path / "two", "--recipe", recipe, "--no-cache")
    done = in_two_processes(*command)
    assert done.stdout.count("Trained on") == 1, done.stderr
    features = [np.random.default_rng(0).normal(size=(20, 48)).astype(np.float32)]
    one, two = (TrainedModel.load(tmp_path / n).head.forward(features)[0] for n in ("one", "two"))
    assert one == pytest.approx(two, abs=0.005 * float(np.abs(one).max()))


def test_a_broken_photo_is_listed_and_a_broken_model_named(cli, toy, tmp_path):
    photos = shutil.copytree(toy / "photos", tmp_path / "photos")
    (photos / "Kenya" / "1.png").write_bytes(b"")
    command = training(toy, tmp_path / "model")
    run = cli(command[0], photos, *command[2:])
    assert run.code == 0 and "1.png: the file is empty" in run.err
    ask = ["predict", photos / "Kenya" / "0.png", "--model", tmp_path / "model"]
    whole = (path := tmp_path / "model" / "model.safetensors").read_bytes()
    path.write_bytes(whole[:-400] + bytes(400))
    assert "is damaged" in cli(*ask).err
    path.write_bytes(whole)
    described = tmp_path / "model" / "geoclue-model.json"
    stored = json.loads(described.read_text())
    other = [stored["inputs"][0] | {"revision": "other", "probe": [1.0] + [0.0] * 47}]
    for change, said in (({"format": 2}, "upgrade"), ({"shares": []}, "damaged"),
                         ({"inputs": []}, "damaged"), ({"shares": [0, 1, "a"]}, "damaged"),
                         ({"facts": None}, "damaged"), ({"clues": []}, "damaged"),
                         ({"inputs": stored["inputs"] * 2}, "damaged"),
                         ({"inputs": other}, "other weights")):  # fmt: skip
        described.write_text(json.dumps(stored | change))
        assert said in cli(*ask).err
    described.write_text(json.dumps(stored | {"inputs": [stored["inputs"][0] | {"revision": "x"}]}))
    assert cli(*ask).code == 0  # A copied encoder has another revision and the same output.


def test_a_model_loads_by_its_hub_name(cli, toy, tmp_path, monkeypatch):
    cli(*training(toy, tiny_models.snapshot(tmp_path / "hub", "someone/colours")))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    answer = geoclue.Locator(model="someone/colours").predict(toy / "photos" / "Brazil" / "0.png")
    assert answer.countries[0].code == "BR"


def test_a_resnet_is_fine_tuned_and_then_predicts(cli, toy, tmp_path):
    for country in ("Sweden", "Kenya"):
        for number in range(5):
            (tmp_path / "few" / country).mkdir(parents=True, exist_ok=True)
            shutil.copy(toy / "photos" / country / f"{number}.png", tmp_path / "few" / country)
    options = ["--encoder", "resnet50", "--clues", toy / "guide.txt", "--epochs", 2]
    assert cli("train", tmp_path / "few", "--out", tmp_path / "model", *options).code == 0
    start = geoclue.registry.load_encoder("resnet50").image_tower().state_dict()["conv1.weight"]
    tuned = load_file(tmp_path / "model" / "backbone.safetensors")["conv1.weight"]
    assert 0 < np.abs(tuned - start.numpy()).max() < 0.1
    answer = geoclue.Locator(model=tmp_path / "model").predict(tmp_path / "few" / "Kenya" / "0.png")
    assert {country.code for country in answer.countries if country.probability} <= {"SE", "KE"}
    assert any("knows only 2 countries" in warning for warning in answer.warnings)


def test_the_papers_tables(cli, toy, tmp_path):
    second = shutil.copytree(toy / "encoder", tmp_path / "second")
    (tmp_path / "news.txt").write_text(
        "".join(f"Shares fell by {n} points today. " for n in range(9))
    )
    command = [
        "ablate", toy / "photos", "--encoder", f"hf:{toy / 'encoder'}", "--encoder", f"hf:{second}",
        "--clues", toy / "guide.txt", "--random-text", tmp_path / "news.txt", "--seeds", 2,
    ]  # fmt: skip
    rows = cli(*command, "--format", "json").json["rows"]
    assert len(rows) == 10 and all(row["mean"][0] > 80 and row["mean"][2] == 100 for row in rows)
    assert [len(row["deviation"]) for row in rows] == [0] + [3] * 9
    assert cli(*command).out.count("guidebook, supervised") == 2


def test_the_default_learns_real_streets_and_does_not_claim_other_countries(
    cli, data, tmp_path, palace
):
    photos = geoclue.read_dataset(data / "street-europe", "train").photos
    chosen = [
        p for code in ("IS", "MT", "NL") for p in [p for p in photos if p.country == code][:30]
    ]
    rows = [
        f"{one.file},{one.country},{'train' if n % 3 else 'val'}" for n, one in enumerate(chosen)
    ]
    (tmp_path / "streets.csv").write_text("\n".join(["image,country,split", *rows]))
    done = geoclue.train(geoclue.read_dataset(tmp_path / "streets.csv"), tmp_path / "model")
    assert done.val_top[0] >= 80
    with_model = geoclue.Locator(model=done.folder)
    answer = with_model.predict(palace)
    assert answer.countries[0].code == "CN" and any("unlike those" in w for w in answer.warnings)
    others = geoclue.read_dataset(data / "heritage").photos[::10]
    others += geoclue.read_dataset(data / "street-world", "val").photos[::15]
    plain = geoclue.Locator("siglip2-layers").predict_many([photo.file for photo in others])
    sure = {one.file: one.countries[0] for one in plain if one.countries[0].probability >= 0.9}
    kept = [one.countries[0].code == sure[one.file].code for one in with_model.predict_many(sure)]
    assert len(kept) >= 10 and all(kept)
    val = [one for n, one in enumerate(chosen) if not n % 3]
    answers = with_model.predict_many([one.file for one in val])
    assert (
        np.mean([a.countries[0].code == p.country for a, p in zip(answers, val, strict=True)]) > 0.7
    )


def test_a_model_earns_its_say_on_many_val_photos_that_it_gets_right():
    def earned(photos, right):
        facts = {"val_photos": photos, "val_top": [right]}
        return TrainedModel([], ["SE", "NO"], [0.5, 0.5], None, None, facts).earned

    assert earned(1000, 50) == 0 < earned(4, 100) < 0.4 < earned(40, 90) < 0.95 < earned(1000, 60)


def test_a_models_folder_does_not_depend_on_its_photos_names_or_positions(cli, toy, tmp_path):
    for run in ("a", "b"):
        (folder := tmp_path / run / "set").mkdir(parents=True)
        rows = ["image,country,lat,lon,split,group"]
        for (country, spot), n in product(
            {"Sweden": (60, 15), "Kenya": (0, 37)}.items(), range(20)
        ):
            name, lat = f"{run}{country}{n}.png", spot[0] + n / (50 + ord(run))
            shutil.copy(toy / "photos" / country / f"{n}.png", folder / name)
            rows.append(f"{name},{country},{lat},{spot[1]},{'train' if n > 4 else 'val'},{name}")
        (folder / "labels.csv").write_text("\n".join(rows))
        cli("train", folder, *training(toy, tmp_path / run / "model")[2:])
    a, b = ({p.name: p.read_bytes() for p in (tmp_path / r / "model").iterdir()} for r in "ab")
    assert len(a) == 3 and a == b


def test_a_model_that_cannot_be_put_in_place_is_kept(cli, toy, tmp_path, monkeypatch):
    cli(*training(toy, tmp_path / "model"))
    move = Path.replace

    def refuse(draft, target):
        if target.parent.name == "model" and target.parent.parent == tmp_path:
            raise PermissionError(13, "Permission denied")
        return move(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    run = cli(*training(toy, tmp_path / "model", "--overwrite", "--seed", 1))
    assert (
        run.code == 1 and TrainedModel.load(Path(run.err.split()[-1])).facts["recipe"]["seed"] == 1
    )


def test_encoders_may_keep_different_numbers_of_frames(cli, toy, tmp_path):
    cli(*training(toy, tmp_path / "model"))
    locator = geoclue.Locator(model=tmp_path / "model")
    [read] = locator.read_files([[str(toy / "photos" / "Kenya" / "0.png")]])
    own, models = read.photo.features
    photo = replace(read.photo, features=(np.repeat(own, 2, 0), np.repeat(models, 3, 0)))
    [observed] = locator.observer.observe([replace(read, photo=photo)])
    assert observed.answer().countries[0].code == "KE"


def test_calibrating_a_model_leaves_out_what_it_trained_on(cli, toy, tmp_path, home):
    rows = [
        f"{toy / 'photos' / country / f'{n}.png'},{country},{'train' if n < 20 else 'val'}"
        for country in COLOURS
        for n in range(60)
    ]
    (labels := tmp_path / "toy.csv").write_text("\n".join(["image,country,split", *rows]))
    cli("train", labels, *training(toy, tmp_path / "model")[2:])
    for _ in ("by the trainer's own list", "as on another machine"):
        run = cli("calibrate", labels, "--model", tmp_path / "model")
        assert "Leaving out 60 photos" in run.err and "Fitted on 120" in run.out
        shutil.rmtree(home / "data" / "trained-on", ignore_errors=True)
    locator = geoclue.Locator(model=tmp_path / "model", calibration="toy")
    answer = locator.predict(toy / "photos" / "Kenya" / "50.png")
    assert answer.calibrated and answer.countries[0].code == "KE"


class Hostile:
    def __reduce__(self):
        return os.mkdir, ("made-by-a-pickle",)


def test_a_pickle_that_holds_code_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clues.pkl").write_bytes(pickle.dumps({0: Hostile()}))
    with pytest.raises(geoclue.ModelError, match="mkdir"):
        release.read_vectors(Path("clues.pkl"))
    assert not Path("made-by-a-pickle").exists()


def test_the_authors_release_gives_what_their_forward_pass_gives(tmp_path, monkeypatch, palace):
    """On random weights, in the files and under the names of the release."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    tiny_models.save_clip(
        tiny_models.snapshot(tmp_path / "hub", open_clip_models.CLIP.repo), tmp_path
    )
    forward = tiny_models.save_g3(tiny_models.snapshot(tmp_path / "hub", release.FILES.repo))
    locator = geoclue.Locator(model="g3", device="cpu")
    _, isn, clip = locator.observe(palace).photo.features
    expected = forward(torch.tensor(isn), torch.tensor(clip)).softmax(dim=1)[0]
    found = {one.code: one.probability for one in locator.predict(palace, top=250).countries}
    shares = np.array([found[code] for code in ("KE", "SE", "RE")])
    assert shares / shares.sum() == pytest.approx(expected.numpy(), abs=0.01)
