"""Score a model against labels: a bag with depth or LiDAR, a labelled folder, Helvipad, or rendered scenes."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..settings import Settings
from .options import (
    add_recording,
    add_settings,
    is_recording,
    is_video,
    open_replay,
    refuse_options,
    settings_of,
    within,
)

if TYPE_CHECKING:
    from ..datasets.labelled import LabelledSet
    from ..geometry.rig import Rig

_RENDERED_FRAMES = 20
_SETTINGS = [setting.name for setting in fields(Settings)]
_PUBLISHING = [name for name in _SETTINGS if name.startswith("cloud_")] + ["publish_tf", "odom_frame", "base_frame"]
_OPTIONS = ["split", "labels", "truth", "top", "bottom", *_SETTINGS]
_NETWORK = ["model", "device", "precision", "backend", "compile", "iterations"]
_PANORAMAS = [*_NETWORK, "resolution", "mask"]
_FOLDERS = [*_PANORAMAS, "split", "baseline", "rig", "elevation_deg"]


class _Outcome(NamedTuple):
    text: str
    results: dict[str, Any]
    worst: Sequence[tuple[float, str, Any]] = ()  # error, name and picture
    report: str = ""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        help="A bag; a folder with a rig.yaml; Helvipad's folder; a folder of pairs with disparity labels; or the word"
        " 'rendered'.",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="Folder for metrics.json, error pictures and a bag's report.html."
    )
    parser.add_argument("--split", default="test", help="Which part of a data set to score. Default: test.")
    parser.add_argument(
        "--labels",
        choices=("corrected", "legacy"),
        default="corrected",
        help="Which of Helvipad's labels to use. The paper used legacy.",
    )
    parser.add_argument(
        "--frames",
        type=within(1, 1e9, int),
        metavar="N",
        help="Score only this many frames: a bag's first, or spread over a folder.",
    )
    parser.add_argument("--truth", metavar="TOPIC", help="A bag's depth image or LiDAR cloud, if it has several.")
    add_recording(parser, videos=False)
    add_settings(parser, Settings)


def run(args: Namespace) -> None:
    outcome = _evaluate(args)
    print(outcome.text)
    if args.out:
        _write(outcome, args.out)


def _evaluate(args: Namespace) -> _Outcome:
    if args.data == "rendered":
        return _on_rendered_scenes(args)
    path = Path(args.data).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if is_video(path):
        raise InputError("a video holds no true depth to score against: to see its result, use bag with --video")
    if is_recording(path):
        return _on_bag(args)
    if (path / "rig.yaml").exists() or (path / args.split / "top").exists():
        return _on_own_folder(path, args)
    if any(path.glob("*/images_*")):
        return _on_helvipad(path, args)
    return _on_pairs(path, args)


def _allow_only(args: Namespace, allowed: Sequence[str], what: str) -> None:
    refuse_options(args, (name for name in _OPTIONS if name not in allowed), what)


def _overridden(rig: "Rig", args: Namespace) -> "Rig":
    """The data's own rig, unless options say otherwise."""
    from ..depth.configuration import make_rig

    settings = settings_of(args)
    if settings.rig:
        return make_rig(settings)
    given = make_rig(replace(settings, baseline=settings.baseline or rig.baseline))
    elevation_deg = given.elevation_deg or rig.elevation_deg
    return replace(rig, baseline=given.baseline, elevation_deg=elevation_deg, mask=given.mask or rig.mask)


def _on_bag(args: Namespace) -> _Outcome:
    refuse_options(args, ["split", "labels", *_PUBLISHING], "the scores of a bag")
    replay = open_replay([args.data], args)
    from ..evaluation.bags import BagEvaluation
    from ..evaluation.report import html_report, text_report

    evaluation = BagEvaluation(replay, args.truth)
    results = evaluation.run(args.frames)
    return _Outcome(text_report(results), results, evaluation.worst.items, html_report(evaluation, results))


def _on_rendered_scenes(args: Namespace) -> _Outcome:
    _allow_only(args, _PANORAMAS, "rendered scenes")
    from ..simulation.panoramas import RenderedSet

    frames = RenderedSet(args.frames or _RENDERED_FRAMES, seed=1)
    frames.rig = _overridden(frames.rig, args)
    return _on_panoramas(frames, args)


def _on_own_folder(path: Path, args: Namespace) -> _Outcome:
    _allow_only(args, _FOLDERS, "a folder with depth labels")
    from ..datasets.folders import open_folder
    from ..depth.configuration import make_rig

    rig = make_rig(replace(settings_of(args), rig=args.rig or str(path / "rig.yaml")))
    return _on_panoramas(open_folder(path, "folder", args.split, rig=rig), args)


def _on_helvipad(path: Path, args: Namespace) -> _Outcome:
    _allow_only(args, [*_FOLDERS, "labels"], "Helvipad")
    from ..datasets.folders import Helvipad, open_folder
    from ..evaluation.metrics import PAPER

    frames = open_folder(path, "helvipad", args.split, args.labels, _overridden(Helvipad.rig, args))
    return _on_panoramas(frames, args, {"paper (test split, legacy labels)": PAPER})


def _on_panoramas(frames: "LabelledSet", args: Namespace, published: dict[str, Any] | None = None) -> _Outcome:
    from ..depth.configuration import make_estimator
    from ..evaluation.dense import DensePredictor
    from ..evaluation.folders import evaluate
    from ..evaluation.metrics import table

    estimator = make_estimator(settings_of(args), frames.rig)
    predict = DensePredictor(estimator.matcher, frames, estimator.iterations, estimator.resolution)
    scores, worst = evaluate(predict, args.frames)
    scores |= published or {}
    results = {"model": estimator.model, "iterations": estimator.iterations, "scores": scores}
    return _Outcome(table(scores), results, worst.items)


def _on_pairs(path: Path, args: Namespace) -> _Outcome:
    from ..datasets.pairs import PairFolder
    from ..depth.configuration import make_estimator
    from ..evaluation.pairs import evaluate_pairs, pairs_table
    from ..geometry.rig import Rig

    pairs = PairFolder(path)
    if not len(pairs):
        raise InputError(f"{path} holds no bag, no rig.yaml, no Helvipad split and no pair with a disparity label")
    _allow_only(args, _NETWORK, "pairs with disparity labels")
    estimator = make_estimator(settings_of(args), Rig(baseline=0.2))  # `match` does not use the rig
    results = evaluate_pairs(estimator.match, pairs, args.frames)
    return _Outcome(pairs_table(results), {"model": estimator.model, "iterations": estimator.iterations, **results})


def _write(outcome: _Outcome, out: Path) -> None:
    from ..files import into_folder
    from ..images import write_image

    with into_folder(out) as folder:
        results = outcome.results | {"worst": [name for _, name, _ in outcome.worst]}
        (folder / "metrics.json").write_text(json.dumps(results, indent=2) + "\n")
        for rank, (_, _, picture) in enumerate(outcome.worst):
            write_image(folder / f"worst_{rank}.png", picture)
        if outcome.report:
            (folder / "report.html").write_text(outcome.report, encoding="utf-8")
