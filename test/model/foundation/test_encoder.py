from dataclasses import replace

import pytest
import torch
from safetensors import safe_open

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.model.families import SIZES, new_network
from dfi_omnistereo_ros.model.foundation.encoder import FrozenEncoder
from dfi_omnistereo_ros.model.foundation.transformer import attention


@pytest.mark.parametrize("sharpness", [1, 100])  # 100 overflows the short cut
def test_chunked_attention_equals_pytorchs(sharpness):
    query, key, value = torch.randn(3, 1, 2, 2100, 16, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.scaled_dot_product_attention(query * sharpness, key, value).transpose(1, 2)
    torch.testing.assert_close(attention(None, query * sharpness, key, value)[0], expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("backbone", ["dinov2", "depth_anything"])
def test_the_encoder_alone_gives_a_frozen_map_for_each_tap(backbones, backbone):
    encoder = FrozenEncoder.load(str(backbones / backbone), taps=(2, -1))
    maps = encoder(torch.rand(2, 3, 64, 96) * 255, (2, 3))
    assert [x.shape for x in maps] == [(2, encoder.width, 2, 3)] * 2
    assert not any(weight.requires_grad for weight in encoder.parameters())
    with safe_open(backbones / backbone / "model.safetensors", "pt") as file:
        name = next(key for key in file.keys() if key.endswith("cls_token"))  # noqa: SIM118
        assert torch.equal(encoder.vit.embeddings.cls_token, file.get_tensor(name))


def test_a_backbone_with_too_few_blocks_is_refused(backbones):
    with pytest.raises(InputError, match="has 12 blocks, and 13 are needed"):
        FrozenEncoder.load(str(backbones / "dinov2"), taps=(12,))


@pytest.mark.parametrize(
    ("hidden", "layers", "neck", "fusion"),
    [(384, 12, [48, 96, 192, 384], 64), (768, 12, [96, 192, 384, 768], 128), (1024, 24, [256, 512, 1024, 1024], 256)],
    ids=["Small", "Base", "Large"],
)
def test_depth_anything_sizes(hidden, layers, neck, fusion, tmp_path):
    import transformers

    # The feed-forward layers are narrowed to keep the files small; no code of ours sees their width.
    encoder = {
        "model_type": "dinov2",
        "hidden_size": hidden,
        "num_hidden_layers": layers,
        "num_attention_heads": hidden // 64,
        "mlp_ratio": 1,
    }
    sizes = transformers.DepthAnythingConfig(
        backbone_config=encoder | {"image_size": 518},
        reassemble_hidden_size=hidden,
        neck_hidden_sizes=neck,
        fusion_hidden_size=fusion,
    )
    transformers.DepthAnythingForDepthEstimation(sizes).half().save_pretrained(tmp_path)
    network = new_network(replace(SIZES["helvipad"][0], backbone=str(tmp_path)), SIZES["helvipad"][1]).eval()
    (tmp_path / "model.safetensors").unlink()
    image = torch.rand(1, 3, 64, 128) * 255
    with torch.no_grad():
        assert network(image, image, 1).disparity.isfinite().all()
    assert network.front.foundation.encoder.taps[-1] == layers - 1
