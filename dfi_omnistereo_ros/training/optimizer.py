"""Which parameters each stage trains, at what rate, and by what rule."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from ..backends.runtime import choose_dtype
from ..model.network import StereoNetwork
from .recipe import Recipe

_WARM_UP = 0.01
_DECODER = "foundation.decoder."
_ENCODER = "foundation.encoder."


def schedule(progress: float) -> float:
    """Share of the peak rate at `progress` 0..1: linear up, then linear down."""
    return min(0.04 + 0.96 * progress / _WARM_UP, max(1 - progress, 0) / (1 - _WARM_UP))


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps push all singular values of N × rows × columns matrices towards 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices).to(choose_dtype("auto", matrices.device, training=True))
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.AdamW):
    """Muon (Jordan et al., 2024) for groups marked `orthogonal`, AdamW for the rest.

    `torch.optim.Muon` takes no convolution kernels. Updates are scaled to AdamW's size, so one rate serves both.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        groups = self.param_groups
        self.param_groups = [group for group in groups if not group["orthogonal"]]
        super().step()
        self.param_groups = groups
        for group in groups:
            if group["orthogonal"] and (weights := [p for p in group["params"] if p.grad is not None]):
                self._orthogonal_step(weights, group["lr"], group["weight_decay"])

    def _orthogonal_step(self, weights: list[Any], rate: float, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        # PyTorch's own optimizers use these private functions: a GPU would wait for a loop over the tensors.
        torch._foreach_lerp_(momenta, gradients, 0.05)
        torch._foreach_mul_(weights, 1 - rate * decay)
        by_shape = defaultdict(list)
        for weight, ahead in zip(weights, torch._foreach_lerp(gradients, momenta, 0.95), strict=True):
            by_shape[weight.shape].append((weight, ahead))
        for shape, members in by_shape.items():
            updates = _orthogonalized(torch.stack([ahead for _, ahead in members]).flatten(2))
            scale = 0.2 * max(updates.shape[1:]) ** 0.5
            for (weight, _), update in zip(members, updates, strict=True):
                weight.add_(update.reshape(shape), alpha=-rate * scale)


def make_optimizer(network: StereoNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    """Also freezes what the stage does not train. Each group's `peak` is the rate that `schedule` scales."""
    groups = defaultdict(list)
    for name, weight in network.named_parameters():
        in_decoder = _DECODER in name
        weight.requires_grad_(_ENCODER not in name and (not in_decoder or recipe.stage == "B" or recipe.new_decoder))
        if weight.requires_grad:
            divisor = recipe.decoder_rate_divisor if in_decoder and recipe.stage == "B" else 1.0
            orthogonal = recipe.optimizer == "muon" and weight.ndim > 1 and min(len(weight), weight[0].numel()) >= 16
            groups[recipe.learning_rate / divisor, orthogonal].append(weight)
    options: list[dict[str, Any]] = [
        {"params": weights, "peak": peak, "orthogonal": flag} for (peak, flag), weights in groups.items()
    ]
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(options, weight_decay=recipe.weight_decay)
    # Decay would shrink the norms' gains, and with them the activations, until 8 bits no longer resolve them.
    return Muon([group | {"weight_decay": recipe.weight_decay * group["orthogonal"]} for group in options])
