"""Remake cosim/samples/*.npz from the full datasets: COSIM_DATA=FOLDER python scripts/make_samples.py"""

import numpy as np

from cosim.datasets import SAMPLES, SOURCES, load_dataset

TRAIN, TEST = 6000, 1000

for name in SOURCES:
    full = load_dataset(name)
    np.savez_compressed(
        SAMPLES / f"{name}_sample.npz",
        train_images=full.train_images[:TRAIN],
        train_labels=full.train_labels[:TRAIN],
        test_images=full.test_images[:TEST],
        test_labels=full.test_labels[:TEST],
    )
