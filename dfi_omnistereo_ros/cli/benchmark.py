"""Time every stage and interface, with OpenCV's SGBM beside them in the same run."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_settings, settings_of, within

INTERFACES = ("match", "python", "infer", "node", "bag")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--models", nargs="+", default=["lite"], metavar="MODEL", help="Presets or checkpoints. Default: lite."
    )
    parser.add_argument(
        "--widths",
        nargs="+",
        type=within(256, 12288, int),
        default=[960, 1920, 3840, 5760],
        metavar="N",
        help="Of the input.",
    )
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--frames", type=within(1, 1e4, int), default=30, help="Per measurement. Default: 30.")
    parser.add_argument("--random-weights", action="store_true", help="Time presets without downloading anything.")
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write the figures here too.")
    add_settings(parser, only=("device", "precision", "backend", "compile", "iterations", "resolution"))


def _text(value: object) -> str:
    return f"{value:.{2 if value < 10 else 1}f}" if isinstance(value, float) else str(value)


def run(args: Namespace) -> None:
    from ..files import atomic
    from ..tools.benchmark.suite import rows

    results = []
    for row in rows(settings_of(args), args.models, args.widths, args.interfaces, args.frames, args.random_weights):
        print("  ".join(f"{key}={_text(value)}" for key, value in row.items()), flush=True)
        results.append(row)
    if args.json:
        with atomic(args.json) as scratch:
            scratch.write_text(json.dumps(results, indent=2) + "\n")
