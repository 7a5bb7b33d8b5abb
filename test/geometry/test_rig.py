import pytest

from dfi_omnistereo_ros import Camera, InputError, Lens, Rig

VERSION_1 = """version: 1
baseline: 0.191
elevation_deg: [-42.0, 54.0]
rotation_deg: [0.4, -2.1, 178.3]
baseline_direction: [0.01, 0.0, 1.0]
top: {upside_down: true, lenses: null}
bottom:
  upside_down: false
  lenses:
  - {centre: [320, 320], radius: 310, fov_deg: 195.0, roll_deg: 90.0}
  - {centre: [960, 320], radius: 311, fov_deg: 190.0, roll_deg: -90.0}
mask: robot.png
"""


def test_rig_file_round_trip(tmp_path):
    lenses = (Lens((320, 320), 300, 195, 90), Lens((960, 320), 300, 190, -90, 1, 2, (-0.05, 0.01), 1.01))
    rig = Rig(
        0.191, (-42, 54), (1, -2, 170), (0.01, 0, 1), Camera(True, lenses, (1280, 720)), mask=str(tmp_path / "é #1.png")
    )
    rig.save(tmp_path / "rig.yaml", "a note\nof two lines")
    assert Rig.load(tmp_path / "rig.yaml") == rig


@pytest.mark.parametrize(
    "data",
    [
        b"baseline: 1\nelevation_deg: [-42, 54]",
        b"\xef\xbb\xbfversion: 1\r\nbaseline: 1.0 # metres\r\nelevation_deg:\r\n  - -42.0\r\n  - 54\r\n",
        "baseline: '1'\nelevation_deg: [-42, 54]\n".encode("utf-16"),
        b"%YAML:1.0\n---\nbaseline: 1.\nelevation_deg: [ -42., 54. ]\n",
        b"---\rbaseline: 1e0\relevation_deg: [-42, +54]\r",
    ],
)
def test_rig_files_as_people_write_them(tmp_path, data):
    (tmp_path / "rig.yaml").write_bytes(data)
    assert Rig.load(tmp_path / "rig.yaml") == Rig(1.0, (-42, 54))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("basline: 0.2", "unknown key 'basline'"),
        ("baseline: 0.2\ntop: {upsidedown: true}", "top.upsidedown"),
        ("baseline: 191", "millimetres"),
        ("baseline: 0,2", "baseline.*0,2"),
        ("baseline: -0.2", "positive"),
        ("baseline: .nan", "baseline"),
        ("baseline: yes", "baseline"),
        ("baseline: 0.2\nbaseline: 0.3", "twice"),
        ("baseline: 0.2\nelevation_deg: [54, -42]", "elevation_deg"),
        ("version: 3\nbaseline: 0.2", "version 3"),
        ("", "key: value"),
        ("baseline: [", "not valid YAML"),
        ("baseline: 0.2\ntop:\n\tupside_down: true", "line 3: indent with spaces"),
    ],
)
def test_bad_rig_files_name_the_cause(tmp_path, text, cause):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Rig.load(tmp_path / "rig.yaml")


def test_a_file_of_version_1_opens_whole(tmp_path):
    (tmp_path / "rig.yaml").write_text(VERSION_1)
    lenses = (Lens((320, 320), 310, 195, 90), Lens((960, 320), 311, 190, -90))
    cameras = Camera(upside_down=True), Camera(lenses=lenses)
    expected = Rig(0.191, (-42, 54), (0.4, -2.1, 178.3), (0.01, 0, 1), *cameras, str(tmp_path / "robot.png"))
    assert Rig.load(tmp_path / "rig.yaml") == expected
