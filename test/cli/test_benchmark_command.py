import json


def test_the_benchmark_reports_every_interface(cli, tmp_path):
    assert cli("benchmark", "--widths", 512, "--frames", 2, "--json", tmp_path / "a.json")[0] == 0
    peer, python, *others = json.loads((tmp_path / "a.json").read_text())
    assert peer["sgbm_ms"] > 0 and peer["match_ms"] > 0 and python["frame_ms"] > python["cloud_ms"] > 0
    assert {row["interface"] for row in others} >= {"infer", "bag"}
