"""Training's figures: `training.py scale [EPOCHS [DEVICE]]`, or `training.py few DATASET`.

scale times the paper's head on random embeddings of the paper's size. few trains on a few photos
of each country, beside a linear probe on the same features and beside no training.
"""

import random
import resource
import sys
import time
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.nn import functional

import geoclue
from geoclue import registry
from geoclue.arrays import softmax, totals
from geoclue.models.network import G3
from geoclue.models.stored import TrainedModel
from geoclue.training import loop
from geoclue.training.examples import Examples
from geoclue.training.processes import Processes
from geoclue.training.recipes import PAPER
from geoclue.training.setup import set_up

POOL = 50  # Of each country, to draw from.


def scale(epochs="15", device="cpu"):
    photos, clues, countries = 322_536, 3832, 90
    labels = torch.randint(countries, (photos,))
    examples = Examples([None] * photos, [torch.randn(photos, 768)], labels)
    learner = loop.Learner(G3([768], 1, countries, torch.randn(clues, 768)), None)
    about, start = (torch.rand(countries, clues) < 0.02).float(), time.perf_counter()
    run = loop.Run(replace(PAPER, epochs=int(epochs)), 0, device, Processes())
    loop.fit(learner, examples, examples, about, run)
    minutes = (time.perf_counter() - start) / 60
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{epochs} epochs on {device}: {minutes:.2f} minutes, {megabytes:.0f} MB")


def few(folder):
    dataset, scores = geoclue.read_dataset(folder), defaultdict(list)
    by_country, test = defaultdict(list), dataset.only("test")
    random.Random(0).shuffle(pool := list(dataset.only("train").photos))
    for photo in pool:
        by_country[photo.country].append(photo)
    # The street head learnt from all of these training photos, so it would be no fair rival.
    locator = geoclue.Locator(without=["streets"])
    atlas, countries = locator.atlas, sorted(by_country)
    found = list(locator.observe_spots([[photo.file] for photo in test.photos]))
    labels = np.array([countries.index(photo.country) for photo in test.photos])
    features = np.concatenate([one.photo.features[0] for one in found])
    numbers = [atlas.country_number[code] for code in countries]
    before = np.array([totals(atlas.country, softmax(one.tally.background)) for one in found])
    untrained = np.array([one.tally.belief.by_country for one in found]) / before
    print(f"no training: {100 * np.mean(untrained[:, numbers].argmax(axis=1) == labels):.1f}")
    for count, seed in product((3, 10, 40), range(5)):
        photos = []
        for own in by_country.values():
            chosen = random.Random(seed).sample(own[:POOL], count + max(count // 4, 1))
            photos += [
                replace(p, split="train" if n < count else "val") for n, p in enumerate(chosen)
            ]
        part = geoclue.Dataset("few", photos)
        for clues in ("guide", "none"):
            with TemporaryDirectory() as scratch:
                done = geoclue.train(part, Path(scratch, "model"), clues=[clues])
                logits = TrainedModel.load(done.folder).scores([features])[0]
            scores[count, f"clues {clues}"].append(np.mean(logits.argmax(axis=1) == labels))
        scores[count, "probe"].append(np.mean(probe(part, torch.tensor(features)) == labels))
    for key, own in scores.items():
        print(*key, f"{100 * np.mean(own):.1f} ± {100 * np.std(own):.1f}")


def probe(dataset, features):
    """Its answers for these features, with the pull that is best on val."""
    with set_up([registry.default_encoder(for_training=True)], True, 0, "cpu", True) as setup:
        splits, countries, _ = setup.examples(dataset, ("train", "val"))
    raw = [*(one.features[0] for one in splits), features]
    train, val, test = (functional.normalize((x - raw[0].mean(0)) / raw[0].std(0)) for x in raw)
    weights, found = torch.zeros(train.shape[1], len(countries), requires_grad=True), []
    for pull in (0.2, 0.06, 0.02, 0.007, 0.002):
        optimiser = torch.optim.LBFGS([weights], max_iter=25, line_search_fn="strong_wolfe")

        def loss(pull=pull):
            weights.grad = None
            total = functional.cross_entropy(train @ weights, splits[0].labels, reduction="sum")
            (total := total + pull * weights.square().sum()).backward()
            return total.detach()

        optimiser.step(loss)
        right = loop.top_shares(val @ weights, splits[1].labels)[0]
        found.append((right, (test @ weights).argmax(dim=1).numpy()))
    return max(found, key=lambda one: one[0])[1]


{"scale": scale, "few": few}[sys.argv[1]](*sys.argv[2:])
