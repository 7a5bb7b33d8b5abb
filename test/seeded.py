"""The authors' checkpoint layout, filled with the seeded weights that the reference outputs were made with."""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np
import torch

DATA = Path(__file__).parent / "data"


def seeded_state():
    layout = json.loads(gzip.decompress((DATA / "checkpoint_layout.json.gz").read_bytes()))
    state = {}
    for key, spec in layout.items():
        if "same_as" not in spec:
            noise = np.random.RandomState(zlib.crc32(key.encode())).uniform(-1, 1, spec["shape"])
            values = spec["mean"] + spec["std"] * 3**0.5 * noise
            state[key] = torch.from_numpy(np.asarray(values, spec.get("dtype", "float32")))
    return state | {key: state[spec["same_as"]] for key, spec in layout.items() if "same_as" in spec}
