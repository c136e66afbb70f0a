"""The seeded weights and inputs from which network/parity/expected.npz was made."""

import json
import zlib
from pathlib import Path

import numpy as np
import torch

PARITY = Path(__file__).parent / "network" / "parity"


def _uniform(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape).astype(np.float32)


def _tensor(key, shape):
    if key.endswith("num_batches_tracked"):
        return np.zeros(shape, np.int64)
    values = _uniform(key, shape)
    if len(shape) > 1:
        gain = 6.0 if shape[0] == 1 else 1.0  # the score layers: keeps the softmax peaked
        return values * np.float32(gain * np.sqrt(2.4 / np.prod(shape[1:])))
    return 1 + 0.2 * values if key.endswith(("running_var", "weight")) else 0.1 * values


def weights(variant):
    keys = json.loads((PARITY / "keys.json").read_text())[variant]
    return {key: torch.from_numpy(_tensor(key, tuple(shape))) for key, shape in keys.items()}


def normalised_images():
    left = 1.5 * _uniform("left", (1, 3, 32, 112))
    return torch.from_numpy(left), torch.from_numpy(np.roll(left, -9, axis=3) + 0.2 * _uniform("right", left.shape))
