"""Scoring a network during training (first version)."""

import numpy as np
import torch

from ..geometry.sphere import range_from_disparity


class Validation:
    def __init__(self, frames, limit):
        self.frames, self.limit, self.pairs = frames, limit, []

    @torch.no_grad()
    def run(self, network, log, step):
        self.pairs = self.pairs or [self.frames[i] for i in range(min(self.limit, len(self.frames)))]
        device, errors = next(network.parameters()).device, []
        for pair in self.pairs:
            grid = self.frames.rig.grid(*pair.top.shape[:2])
            views = (torch.from_numpy(x).to(device)[None].permute(0, 3, 1, 2) for x in pair[:2])
            degrees = network(*views, network.conventions.iterations).disparity[0].cpu().numpy() * grid.row_deg
            depth = range_from_disparity(np.radians(degrees.clip(0.3)), grid.elevations, 0.2)
            errors.append((np.nanmean(abs(depth - pair.labels.depth)), np.nanmean(abs(degrees - pair.labels.disparity_deg)) / grid.row_deg))
        print("validation", step, np.mean(errors, 0), flush=True)
        return float(np.mean(errors, 0)[0])
