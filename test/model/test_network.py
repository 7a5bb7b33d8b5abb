import pytest
import torch

from dfi_omnistereo_ros.model.config import Conventions, NetworkConfig
from dfi_omnistereo_ros.model.network import StereoNetwork
from dfi_omnistereo_ros.model.prediction import Prediction


class Echo(StereoNetwork):
    """Gives back what it was fed: the red channel as disparity, and the elevation as confidence."""

    def predict(self, images, iterations, margin, elevation, zoomed):
        self.images = images
        red = images[: len(images) // 2, 0]
        coarse = red[:, ::16, ::16, None]
        return Prediction(red, elevation[..., None].expand_as(red), -red, [red], [coarse])


def echo(**config):
    return Echo(NetworkConfig(limits_px=(0, 200), **config), Conventions(1))


@pytest.mark.parametrize(("height", "width"), [(64, 96), (37, 50), (5, 9)])
@pytest.mark.parametrize("cyclic", [True, False])
def test_padding_is_cut_off_again(height, width, cyclic):
    top, bottom = torch.rand(2, 2, 3, height, width) * 255
    elevation = torch.rand(2, height)
    network = echo().eval()
    prediction = network(top, bottom, 1, cyclic, elevation)
    assert network.images.shape[2] % 32 == network.images.shape[3] % 32 == 0
    assert torch.equal(network.images[:2, :, :height, 31], bottom[..., -1 if cyclic else 0])
    assert torch.equal(network.images[2:, :, :height, 32 + width], top[..., 0 if cyclic else -1])
    assert torch.equal(prediction.disparity, bottom[:, 0].clamp(max=200))
    assert torch.equal(prediction.confidence[..., 0], elevation)
    assert torch.equal(prediction.too_near, -bottom[:, 0])
    assert torch.equal(prediction.logits[0][..., 0], bottom[:, 0, ::16, ::16][:, : height // 16, : width // 16])


def test_an_unknown_elevation_is_nan():
    image = torch.zeros(1, 3, 40, 40)
    assert echo()(image, image, 1).confidence.isnan().all()


def test_the_enlarged_pass_runs_in_inference_only():
    image = torch.zeros(1, 3, 64, 64)
    network = echo(zoom=2)
    network.train()(image, image, 1)
    assert network.images.shape[2] == 64
    prediction = network.eval()(image, image, 1, elevation=torch.zeros(1, 64))
    assert network.images.shape[2] == 128
    assert prediction.disparity.shape == prediction.too_near.shape == (1, 64, 64)
