import os
import subprocess
import sys

from dfi_omnistereo_ros.cli import COMMANDS


def test_help_imports_nothing_heavy(cli):
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dfi_omnistereo_ros", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert all(command in listing.stdout and cli(command, "--help")[0] == 0 for command in COMMANDS)
    assert not any(name in listing.stderr for name in ("numpy", "torch", "cv2"))


def test_a_missing_library_gets_one_line_with_the_cure(cli, walk_bag, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    code, text = cli("bag", walk_bag, "--baseline", 0.2, "--video", tmp_path / "a.mp4")
    assert code == 1
    assert text == "error: av is not installed: run pip install '.[all]' in the repository\n"


def test_commands_without_ros_refuse_its_arguments(cli, tmp_path):
    code, text = cli("bag", "in", "--out", tmp_path / "out", "--ros-args", "-p", "baseline:=0.2")
    assert code == 2 and "takes no --ros-args" in text


def test_every_command_shortens_openmp_spinning(cli, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    cli("bag", "in")
    assert os.environ["GOMP_SPINCOUNT"] == "2000"
