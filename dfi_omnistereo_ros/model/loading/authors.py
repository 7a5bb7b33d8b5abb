"""Reading the authors' `.pth`: the one place that knows their tensor names."""

import re
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from ...errors import InputError
from ..families import SIZES
from ..network import StereoNetwork
from ..published.network import PublishedConfig, PublishedNetwork
from .checkpoint import borrow, fill, stored_tensors

DEPTH_ANYTHING_BASE = {
    "backbone_config": {"model_type": "dinov2", "hidden_size": 768, "num_attention_heads": 12, "image_size": 518},
    "reassemble_hidden_size": 768,
    "neck_hidden_sizes": [96, 192, 384, 768],
    "fusion_hidden_size": 128,
}
_CORE = "depth_anything_extractor.core.core"
_GATES = ("corr_feature_att", *(f"cost_agg.feature_att_{scale}" for scale in (8, 16, 32)))

# Ours → theirs. Every rule is applied, in order.
_RENAMES = [
    (r"\.norm\.", ".bn."),
    (r"embeddings\.(cls_token|mask_token)", r"\1"),
    (r"embeddings\.position_embeddings", "pos_embed"),
    (r"embeddings\.patch_embeddings\.projection", "patch_embed.proj"),
    (r"encoder\.layer\.", "blocks."),
    (r"attention\.attention\.", "attn.qkv:"),
    (r"attention\.output\.dense", "attn.proj"),
    (r"layer_scale(\d)\.lambda1", r"ls\1.gamma"),
    (r"\.layernorm\.", ".norm."),
    (r"^front\.foundation\.encoder", f"{_CORE}.pretrained"),
    (r"neck\.reassemble_stage\.layers\.(\d)\.projection", r"projects.\1"),
    (r"neck\.reassemble_stage\.layers\.(\d)\.resize", r"resize_layers.\1"),
    *((rf"neck\.convs\.{i}", f"scratch.layer{i + 1}_rn") for i in range(4)),
    *((rf"neck\.fusion_stage\.layers\.{i}", f"scratch.refinenet{4 - i}") for i in range(4)),
    (r"(refinenet\d)\.projection", r"\1.out_conv"),
    (r"residual_layer(\d)\.convolution(\d)", r"resConfUnit\1.conv\2"),
    *((rf"decoder\.head\.conv{i + 1}", f"decoder.scratch.output_conv{n}") for i, n in enumerate(("1", "2.0", "2.2"))),
    (r"^front\.foundation\.decoder", f"{_CORE}.depth_head"),
    *((rf"^front\.adaptation\.{i}", f"feature.conv1x1_{4 << i}") for i in range(4)),
    (r"^front\.stem_half", "stem_2da"),
    (r"^front\.stem_quarter", "stem_4"),
    (r"^front\.describe\.0", "conv"),
    (r"^front\.describe\.1", "desc"),
    (r"^front\.classify", "classifier"),
    (r"^front\.aggregation\.stem", "corr_stem"),
    (r"^front\.aggregation\.out", "cost_agg.conv1_up.conv"),
    *((rf"^front\.aggregation\.gates\.{i}", f"{name}.feat_att") for i, name in enumerate(_GATES)),
    *((rf"^front\.aggregation\.down\.{i}", f"cost_agg.conv{i + 1}") for i in range(3)),
    *((rf"^front\.aggregation\.up\.{i}", f"cost_agg.conv{i + 2}_up") for i in range(2)),
    *((rf"^front\.aggregation\.join\.{i}", f"cost_agg.agg_{1 - i}") for i in range(2)),
    *((rf"^front\.aggregation\.up_gates\.{i}", f"cost_agg.feature_att_up_{8 << i}.feat_att") for i in range(2)),
    *((rf"\.{ours}\.conv", f".conv{n}") for ours, n in (("stem", 1), ("first", 1), ("second", 2))),
    *((rf"\.{ours}\.bn", f".norm{n}") for ours, n in (("stem", 1), ("first", 1), ("second", 2))),
    (r"\.skip\.conv", ".downsample.0"),
    (r"\.skip\.bn", ".downsample.1"),
    *((rf"context\.stages\.{i}", f"context.layer{i + 1}") for i in range(5)),
    *((rf"context\.heads\.{i}", f"context.outputs{4 << i:02d}") for i in range(3)),
    (r"^front\.context\.gates", "context_zqr_convs"),
    (r"^front\.context", "cnet"),
    *(
        (rf"^front\.initial_mask\.{a}", b)
        for a, b in (("entry", "spx_4"), ("up", "spx_2.conv1"), ("join", "spx_2.conv2"))
    ),
    (r"^front\.initial_mask\.blend", "spx.0"),
    (r"^mask\.entry", "update_block.mask_feat_4"),
    *((rf"^mask\.{a}", b) for a, b in (("up", "spx_2_gru.conv1"), ("join", "spx_2_gru.conv2"), ("blend", "spx_gru.0"))),
    *(
        (rf"motion\.{a}\.{2 * i}", f"encoder.conv{b}{i + 1}")
        for a, b in (("cost", "c"), ("shape", "d"))
        for i in range(2)
    ),
    (r"motion\.join", "encoder.conv"),
    *((rf"^update\.head\.{2 * i}", f"update.disp_head.conv{i + 1}") for i in range(2)),
    *((rf"^update\.grus\.{i}", f"update.gru{4 << i:02d}") for i in range(3)),
    (r"\.candidate\.", ".convq."),
    (r"^update\.", "update_block."),
]
_UNUSED = re.compile(r"num_batches_tracked|\.norm3\.|cost_agg\.conv1_up\.bn\.")


def _read(path: Path) -> dict[str, Tensor]:
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # a damaged or hostile pickle raises many kinds
        raise InputError(f"the checkpoint {path} is corrupt, or holds more than plain tensors") from error
    if not isinstance(state, dict):
        raise InputError(f"the checkpoint {path} is not a state dict")
    return {f"module.{str(k).removeprefix('module.')}": v for k, v in state.items() if not _UNUSED.search(str(k))}


def _slots(network: StereoNetwork) -> dict[str, Tensor]:
    """The network's tensors under the authors' names. They fuse q, k and v, where we fuse the z and r gates."""
    slots: dict[str, Tensor] = {}
    attention: dict[str, dict[str, Tensor]] = {}
    for name, tensor in stored_tensors(network).items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        name = f"module.{name}"
        if ".gates." in name:
            slots.update(zip((name.replace("gates", f"conv{gate}") for gate in "zr"), tensor.chunk(2), strict=True))
        elif part := re.search(r":(\w+)", name):
            attention.setdefault(name.replace(part[0], ""), {})[part[1]] = tensor
        else:
            slots[name] = tensor
    weights = {weight.data_ptr(): weight for weight in network.parameters()}
    for name, parts in attention.items():
        ordered = [parts[role] for role in ("query", "key", "value")]
        slots[name] = torch.cat(ordered)
        for tensor, third in zip(ordered, slots[name].chunk(3), strict=True):
            weights[tensor.data_ptr()].data = third  # so that filling the fused slot fills all three
    return slots


def untrained() -> StereoNetwork:
    """The network that the authors' checkpoint fills."""
    config, conventions = SIZES["helvipad"]
    return PublishedNetwork(
        PublishedConfig(backbone=config.backbone, backbone_config=DEPTH_ANYTHING_BASE),
        replace(conventions, search_direction=-1, labels="legacy", align=False),
    )


def load(path: Path) -> StereoNetwork:
    tensors = _read(path)
    network = untrained()
    fill(_slots(network), tensors, path)
    return network


def borrow_head(network: StereoNetwork, path: Path) -> None:
    """Take IGEV-Stereo's weights wherever names and shapes agree, as the paper's stage A does."""
    borrow(_slots(network), _read(path), path)
