import json

import numpy as np
import pytest
from labelled_folders import write_helvipad, write_own_folder, write_pairs

from dfi_omnistereo_ros.datasets.pairs import PairFolder
from dfi_omnistereo_ros.evaluation.pairs import evaluate_pairs
from dfi_omnistereo_ros.evaluation.sgbm import fill_holes, sgbm
from dfi_omnistereo_ros.images import write_image


@pytest.fixture
def evaluate(cli, tmp_path):
    """Returns metrics.json, and what was printed."""

    def run(*arguments):
        code, text = cli("evaluate", *arguments, "--out", tmp_path / "out")
        assert code == 0, text
        return json.loads((tmp_path / "out/metrics.json").read_text()), text

    return run


def test_helvipad_is_scored_beside_the_paper(evaluate, tmp_path):
    results, text = evaluate(write_helvipad(tmp_path), "--labels", "legacy")
    scores = results["scores"]
    assert "0.158" in text
    assert {"overall", "indoor", "night"} < scores.keys()
    assert (tmp_path / "out/worst_0.png").exists()
    assert scores["overall"]["depth_mare"] < 0.04
    assert scores["overall"]["disparity_mare"] < 0.04


def test_a_folder_is_scored_with_the_options_given(evaluate, tmp_path):
    def overall(*options):
        results, text = evaluate(tmp_path, "--split", "val", *options)
        assert "paper" not in text
        return results["scores"]["overall"]

    write_own_folder(tmp_path)
    usual = overall()
    assert usual["frames"] == 2
    assert overall("--frames", 1)["frames"] == 1
    assert overall("--baseline", 0.4)["depth_mare"] == pytest.approx(1, abs=0.25)  # every range is doubled
    assert overall("--resolution", 0.5)["depth_mare"] > 1.2 * usual["depth_mare"]
    mask = np.full((128, 256, 3), 255, np.uint8)
    mask[:, :20] = 0
    write_image(tmp_path / "mask.png", mask)
    assert usual["depth_lrce"] is not None
    assert overall("--mask", tmp_path / "mask.png")["depth_lrce"] is None  # the seam is hidden


def test_pairs_are_scored_beside_sgbm(evaluate, tmp_path):
    results, text = evaluate(write_pairs(tmp_path / "pairs"))
    assert list(results["scores"]) == ["ahead", "left"]
    assert "SGBM" in text and f"{results['ratio_to_sgbm']:.2f}" in text
    for row in results["scores"].values():
        assert 0 < row["mean_px"] < 0.7
        assert 0 < row["sgbm_mean_px"] < 1.5


def test_sgbm_scores_one_against_itself(tmp_path):
    results = evaluate_pairs(lambda top, bottom: fill_holes(sgbm(top, bottom)), PairFolder(write_pairs(tmp_path)))
    assert results["ratio_to_sgbm"] == pytest.approx(1)


def test_sgbms_holes_take_the_farther_end():
    nan = np.nan
    holes = np.array([[nan, 9, nan, nan, 4, nan], [nan] * 6]).T
    np.testing.assert_array_equal(fill_holes(holes).T, [[9, 9, 4, 4, 4, 4], [0] * 6])


def test_a_bag_is_scored_with_its_scan_and_the_report_says_how(evaluate, walk_bag, tmp_path):
    results, text = evaluate(walk_bag, "--baseline", 0.2, "--frames", 2, "--scan-max-height", 1.5)
    assert results["scores"]["overall"]["frames"] == 2
    assert results["model"] in ("lite", "small") and results["settings"]["scan_max_height"] == 1.5
    assert results["scan"]["seen"] > 0.8
    assert results["scan"]["phantom"] < 0.05
    assert f"{results['scan']['cleared']:.1%} cleared" in text
    page = (tmp_path / "out/report.html").read_text()
    assert all(
        words in page for words in (f"{results['model']} against", "scan_max_height = 1.5", "<dt>Phantom", "<dt>LRCE")
    )


def test_an_option_without_effect_is_refused(cli, walk_bag, tmp_path):
    pairs = write_pairs(tmp_path / "pairs")
    (tmp_path / "own").mkdir()
    own = write_own_folder(tmp_path / "own")
    for data, option, value in [
        (pairs, "--resolution", 0.5),
        (pairs, "--baseline", 0.2),
        (own, "--min-confidence", 0.9),
        (own, "--labels", "legacy"),
        (own, "--truth", "/lidar"),
        ("rendered", "--baseline", 0.3),
        (walk_bag, "--split", "val"),
        (walk_bag, "--cloud-stride", 4),
    ]:
        code, text = cli("evaluate", data, option, value)
        assert code == 1 and f"{option} has no effect" in text


def test_a_folder_of_no_known_kind_is_refused(cli, tmp_path):
    code, text = cli("evaluate", tmp_path)
    assert code == 1 and "holds no bag" in text


def test_a_video_is_refused(cli, tmp_path):
    (tmp_path / "top.mp4").touch()
    code, text = cli("evaluate", tmp_path / "top.mp4")
    assert code == 1 and "no true depth" in text
