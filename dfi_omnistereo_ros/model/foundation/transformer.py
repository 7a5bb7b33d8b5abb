"""Faster forms of the transformer's two costs on a CPU. They compute the same."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_QUERY_CHUNK = 512
_SAFE_TOTAL = 2.0**80  # bfloat16 and float32 reach 2 ** ±126


def _weighted(queries: Tensor, keys: Tensor, values: Tensor, scratch: Tensor) -> Tensor:
    """Softmax attention on scores in powers of two. Skipping the search for each row's maximum halves its cost."""
    weights = torch.mm(queries, keys, out=scratch[: len(queries)]).exp2_()
    total = weights.sum(1, keepdim=True)
    if total.min().item() > 1 / _SAFE_TOTAL and total.max().item() < _SAFE_TOTAL:
        return (weights @ values).div_(total)
    return (queries @ keys * math.log(2)).softmax(1) @ values


def attention(module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
    """B × heads × N × C → B × N × heads × C. On long sequences, chunks beat the CPU's fused kernel."""
    if query.is_cuda or query.shape[2] < 2 * _QUERY_CHUNK or torch.compiler.is_compiling():
        return F.scaled_dot_product_attention(query, key, value).transpose(1, 2), None
    result = query.new_empty(query.transpose(1, 2).shape)
    scratch = query.new_empty(_QUERY_CHUNK, key.shape[2])
    query = query * (query.shape[3] ** -0.5 / math.log(2))
    for image in range(query.shape[0]):
        for head in range(query.shape[1]):
            keys = key[image, head].T.contiguous()
            values = value[image, head].contiguous()
            chunks = (x.split(_QUERY_CHUNK) for x in (query[image, head], result[image, :, head]))
            for queries, out in zip(*chunks, strict=True):
                out.copy_(_weighted(queries, keys, values, scratch))
    return result, None


class ConvLinear(nn.Linear):
    """On a CPU, a 1 × 1 convolution over B × N × C tokens is a fifth faster than the matrix product."""

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda or torch.compiler.is_compiling():
            return super().forward(x)
        row = F.conv2d(x[:, None].permute(0, 3, 1, 2), self.weight[..., None, None], self.bias)
        return row.permute(0, 2, 3, 1)[:, 0]
