import subprocess
import sys

import pytest

from dfi_omnistereo_ros.files import atomic, into_folder, new_output


@pytest.mark.parametrize("writer", [atomic, into_folder, new_output])
def test_a_failure_leaves_nothing_behind(tmp_path, writer):
    with pytest.raises(KeyboardInterrupt), writer(tmp_path / "new/deeper/result") as scratch:
        (scratch / "file" if writer is into_folder else scratch).write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_the_longest_name_can_be_written(tmp_path):
    with atomic(tmp_path / ("é" * 127)) as scratch:
        scratch.write_text("whole")
    assert (tmp_path / ("é" * 127)).read_text() == "whole"


def test_the_next_run_clears_away_what_a_killed_one_left(tmp_path):
    program = (
        "import os, pathlib, sys; from dfi_omnistereo_ros.files import new_output\n"
        "with new_output(pathlib.Path(sys.argv[1])) as scratch: scratch.write_text('half'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "run [1]"], check=True)
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    with new_output(tmp_path / "run [1]") as scratch:
        scratch.write_text("whole")
    assert [path.name for path in tmp_path.iterdir()] == ["run [1]"]
