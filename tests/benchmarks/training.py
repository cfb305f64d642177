"""Training's figures: `training.py scale [EPOCHS [DEVICE]]`, or `training.py probe DATASET`.

scale times the paper's head on random embeddings of the paper's size. probe is the linear probe
that the default recipe is compared with, on the same features.
"""

import resource
import sys
import time
from dataclasses import replace

import torch
from torch.nn import functional

import geoclue
from geoclue import registry
from geoclue.models.network import G3
from geoclue.training import loop
from geoclue.training.examples import Examples
from geoclue.training.processes import Processes
from geoclue.training.recipes import PAPER
from geoclue.training.setup import set_up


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


def probe(folder):
    dataset = geoclue.read_dataset(folder)
    with set_up([registry.default_encoder(for_training=True)], True, 0, "cpu", True) as setup:
        splits, countries, _ = setup.examples(dataset, ("train", "val", "test"))
    for name, width in (("all features", None), ("the embedding alone", setup.encoders[0].width)):
        raw = [one.features[0][:, :width] for one in splits]
        train, val, test = (functional.normalize((x - raw[0].mean(0)) / raw[0].std(0)) for x in raw)
        weights, found = torch.zeros(train.shape[1], len(countries), requires_grad=True), []
        for pull in (0.2, 0.06, 0.02, 0.007, 0.002):
            optimiser = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

            def loss(pull=pull, train=train, weights=weights):
                weights.grad = None
                total = functional.cross_entropy(train @ weights, splits[0].labels, reduction="sum")
                (total := total + pull * weights.square().sum()).backward()
                return total.detach()

            optimiser.step(loss)
            shares = [
                loop.top_shares(x @ weights, s.labels)[0]
                for x, s in ((val, splits[1]), (test, splits[2]))
            ]
            found.append((*shares, pull))
        print(name, "val {}, test {}, at {}".format(*max(found, key=lambda one: one[0])))


{"scale": scale, "probe": probe}[sys.argv[1]](*sys.argv[2:])
