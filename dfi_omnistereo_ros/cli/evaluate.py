"""The paper's eight figures on Helvipad, a labelled folder, rendered scenes, or a bag with depth or LiDAR."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..settings import Settings
from .options import add_recording, add_settings, open_replay, settings_of, within


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="Helvipad's folder, a folder with a rig.yaml, a bag, or the word 'rendered'.")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="Folder for metrics.json, error pictures and a bag's report.html."
    )
    parser.add_argument("--split", default="test", help="Of a folder. Default: test.")
    parser.add_argument(
        "--labels", choices=("corrected", "legacy"), default="corrected", help="Helvipad's; the paper used legacy."
    )
    parser.add_argument("--frames", type=within(1, 1e9, int), help="Score only this many, spread over the split.")
    parser.add_argument("--truth", metavar="TOPIC", help="A bag's depth image or LiDAR cloud, if in doubt.")
    add_recording(parser)
    add_settings(parser, Settings)


def _frames(args: Namespace) -> Any:
    """None for a bag."""
    path = Path(args.data)
    if args.data == "rendered":
        from ..simulation.panoramas import RenderedSet

        return RenderedSet(args.frames or 20, seed=1)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file() or any(path.glob("metadata.yaml")) or any(path.glob("*.mcap*")) or any(path.glob("*.db3*")):
        return None
    from ..datasets.folders import open_folder

    own = (path / "rig.yaml").exists() or (path / args.split / "top").exists()
    return open_folder(path, "folder" if own else "helvipad", args.split, args.labels)


def run(args: Namespace) -> None:
    frames, report = _frames(args), ""

    from ..datasets.folders import Helvipad
    from ..evaluation.metrics import PAPER, table
    from ..files import into_folder
    from ..images import write_image

    if frames is None:
        from ..evaluation.bags import BagEvaluation
        from ..evaluation.report import headline, html_report

        evaluation = BagEvaluation(open_replay([args.data], args), args.truth)
        results, worst = evaluation.run(), evaluation.worst
        report = html_report(evaluation, results)
        print(headline(results))
    else:
        from ..depth.configuration import make_estimator
        from ..evaluation.folders import evaluate

        estimator = make_estimator(settings_of(args), frames.rig)
        scores, worst = evaluate(estimator.matcher.network, frames, args.frames, estimator.iterations)
        paper = {"paper (test split, legacy labels)": PAPER} if isinstance(frames, Helvipad) else {}
        results = {"model": estimator.model, "iterations": estimator.iterations, "scores": scores | paper}
    print(table(results["scores"]))
    if args.out:
        with into_folder(args.out) as folder:
            worst_names = [name for _, name, _ in worst.items]
            (folder / "metrics.json").write_text(json.dumps(results | {"worst": worst_names}, indent=2) + "\n")
            for rank, (_, _, picture) in enumerate(worst.items):
                write_image(folder / f"worst_{rank}.png", picture)
            if report:
                (folder / "report.html").write_text(report, encoding="utf-8")
