from dfi_omnistereo_ros.tools.demo import render_walk, report, through_estimator


def test_the_demo_without_ros(tmp_path):
    shots = render_walk(2, 960)
    assert float(report(shots, through_estimator(shots, "lite", 0.1), tmp_path).split("median ")[1].split("%")[0]) < 3
