"""Undoing steps that went wrong, so that the trainer need not wait for the device after each one."""

from copy import deepcopy

import torch
from torch import nn


class Rollback:
    """Remembers the trained weights, the norms' statistics and the optimizer as they last were sound."""

    def __init__(self, network: nn.Module, optimizer: torch.optim.Optimizer):
        trained = [weight.data for weight in network.parameters() if weight.requires_grad]
        self._tensors = trained + [buffer for buffer in network.buffers() if buffer.is_floating_point()]
        self._optimizer = optimizer
        self.keep()

    def all_finite(self) -> bool:
        return bool(torch.stack([tensor.sum() for tensor in self._tensors]).isfinite().all())

    def keep(self) -> None:
        self._kept = [tensor.clone() for tensor in self._tensors]
        self._kept_optimizer = deepcopy(self._optimizer.state_dict())

    def restore(self) -> None:
        for tensor, kept in zip(self._tensors, self._kept, strict=True):
            tensor.copy_(kept)
        self._optimizer.load_state_dict(deepcopy(self._kept_optimizer))
