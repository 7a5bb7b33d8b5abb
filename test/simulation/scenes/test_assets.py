import zipfile

import cv2
import numpy as np
import pytest

from dfi_omnistereo_ros.errors import InputError
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.simulation.scenes.assets import read_assets
from dfi_omnistereo_ros.simulation.scenes.builder import Builder
from dfi_omnistereo_ros.simulation.scenes.library import build_library
from dfi_omnistereo_ros.simulation.scenes.materials import Palette
from dfi_omnistereo_ros.simulation.tracer.renderer import Renderer

OpenEXR = pytest.importorskip("OpenEXR")
pytest.importorskip("trimesh")

CATALOGUE = """name#1=Bench
category#1=Office
model#1=/bench/bench.obj
width#1=120
depth#1=60
height#1=90
""".replace("\n", "\r\n")
# A seat, and a back behind it. Up is y, and the front faces +z.
BENCH = """mtllib bench.mtl
v 0 0 0
v 1 0 0
v 1 0 1
v 0 0 1
v 0 1 0
v 1 1 0
vt 0 0
usemtl seat
f 1/1 2/1 3/1 4/1
usemtl back
f 1/1 2/1 6/1 5/1
"""
PICTURE = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8).repeat(16, 0).repeat(16, 1)


@pytest.fixture
def sources(tmp_path):
    with zipfile.ZipFile(tmp_path / "office.sh3f", "w") as library:
        library.writestr("PluginFurnitureCatalog.properties", CATALOGUE)
        library.writestr("bench/bench.obj", BENCH)
        library.writestr("bench/bench.mtl", "newmtl seat\nKd 1 0 0\nnewmtl back\nmap_Kd cloth.png\n")
        library.writestr("bench/cloth.png", cv2.imencode(".png", PICTURE)[1].tobytes())
    write_image(tmp_path / "photo.png", PICTURE)
    OpenEXR.File({}, {"RGBA": np.ones((64, 128, 4), np.float32)}).write(str(tmp_path / "sky.exr"))
    return {
        "--furniture": tmp_path / "office.sh3f",
        "--photos": tmp_path / "photo.png",
        "--skies": tmp_path / "sky.exr",
    }


def test_a_packed_model_stands_upright_at_its_size_and_faces_forward(cli, sources, tmp_path):
    code, output = cli("assets", "--out", tmp_path / "a.npz", *(word for pair in sources.items() for word in pair))
    assert code == 0
    assert "1 models, 2 textures, 1 skies" in output
    assets = read_assets(tmp_path / "a.npz")
    assert np.abs(assets.photos[0].astype(int) - PICTURE).mean() < 8
    assert [1, 0, 0] in assets.models[0].colours.tolist()
    stock, catalogue = build_library(0, 0, assets)
    builder = Builder(Palette(np.random.default_rng(0), catalogue))
    builder.place(0, 0).model(catalogue.models["furniture"][0])
    renderer = Renderer(stock).load(builder.scene())
    backwards = np.array([[[-1, 0, 0]]])
    positions = ((2, 0.59, 0.89), (2, 0.61, 0.5), (2, 0, 0.91))
    distances = [renderer.distances(position, np.eye(3), backwards).item() for position in positions]
    np.testing.assert_allclose(distances, [2.3, np.inf, np.inf], atol=1e-3)


@pytest.mark.parametrize("option", ["--furniture", "--photos", "--skies"])
def test_each_kind_packs_alone_and_a_damaged_file_is_named(cli, sources, tmp_path, option):
    assert cli("assets", "--out", tmp_path / "a.npz", option, sources[option])[0] == 0
    assets = read_assets(tmp_path / "a.npz")
    assert len(assets.models + assets.photos + assets.skies) == 1
    sources[option].write_bytes(sources[option].read_bytes()[:100])
    code, output = cli("assets", "--out", tmp_path / "b.npz", option, sources[option])
    assert code == 1
    assert sources[option].name in output
    assert not (tmp_path / "b.npz").exists()


def test_other_files_and_versions_are_refused(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, version=2)
    with pytest.raises(InputError, match="version 2"):
        read_assets(path)
    for content in (path.read_bytes()[:60], b"", b"some text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a whole file"):
            read_assets(path)
