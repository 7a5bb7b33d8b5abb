import json
import shutil

import pytest


@pytest.mark.parametrize("truth", [(), ("--truth", "/lidar/points")])
def test_evaluating_against_depth_or_lidar(cli, walk_bag, tmp_path, truth):
    bag = shutil.copytree(walk_bag, tmp_path / "<script>")
    code, text = cli("evaluate", bag, "--baseline", 0.2, "--out", tmp_path / "out", *truth)
    results, page = json.loads((tmp_path / "out/metrics.json").read_text()), (tmp_path / "out/report.html").read_text()
    assert code == 0 and "overall" in text and results["scores"]["overall"]["frames"] == 6
    assert (
        results["scores"]["overall"]["depth_mare"] < 0.08
        and results["coverage"] > 0.7
        and len(results["by_range"]) >= 4
    )
    assert page.count('src="data:image/') == page.count("src=") == 5 and "<script>" not in page
