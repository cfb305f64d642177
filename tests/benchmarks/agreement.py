"""The compiled image tower beside the same graph in fp32: `agreement.py DATASET SPLIT`."""

import os
import sys

import numpy as np

import geoclue
from geoclue import storage
from geoclue.encoding import compiler

dataset = geoclue.read_dataset(sys.argv[1], sys.argv[2])


def measure(name):
    locator = geoclue.Locator(device="cpu")
    found = locator.read_files([[photo.file] for photo in dataset.photos])
    vectors = np.stack([one.photo.vector for one in found])
    figures = geoclue.evaluate(locator, dataset).figures
    print(name, {key: figure.value for key, figure in figures.items()})
    return vectors


compiled = measure("compiled")
os.environ["GEOCLUE_HOME"] = str(storage.folder("cache") / "fp32")
compiler.PRECISIONS = ("fp32",)
cosines = np.sum(compiled * measure("fp32"), axis=1)
print(f"cosine: mean {cosines.mean():.4f}, lowest {cosines.min():.4f}")
