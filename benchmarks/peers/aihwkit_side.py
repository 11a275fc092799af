"""SGD on aihwkit's raw C++ tile. Only its read and its update are timed: the errors are replayed."""

import sys
import time

import numpy as np
import torch
from aihwkit.simulator.presets import ReRamESPreset
from aihwkit.simulator.tiles import AnalogTile

torch.set_num_threads(1)
job = dict(np.load(sys.argv[1]))
inputs, tests = (
    torch.from_numpy(np.c_[job[name], np.ones(len(job[name]))]).float() for name in ("images", "tests")
)
vectors, targets = inputs.split(1), torch.eye(10)[job["labels"].astype(int)].split(1)
owner = AnalogTile(10, inputs.shape[1], ReRamESPreset())  # it holds the raw tile's memory
tile = owner.tile


def start():
    tile.set_weights(torch.from_numpy(job["weights"].T.copy()).float())
    tile.set_learning_rate(float(job["rate"]))


start()
errors, seconds = [], []
for x, target in zip(vectors, targets, strict=True):
    z = torch.sigmoid(tile.forward(x, False, False, False, False))
    errors.append((z - target) * z * (1 - z))
    tile.update(x, errors[-1], False)
answers = tile.forward(tests, False, False, False, True).argmax(dim=1)
for _ in range(5):
    start()
    started = time.perf_counter()
    for x, error in zip(vectors, errors, strict=True):
        tile.forward(x, False, False, False, False)
        tile.update(x, error, False)
    seconds.append(time.perf_counter() - started)
np.savez(sys.argv[2], seconds=min(seconds), answers=answers.numpy())
