"""Path-trace random scenes into a folder of training pairs with true disparity."""

import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from .options import within


def _size(text: str) -> tuple[int, int]:
    sides = text.split("x")
    if len(sides) != 2 or not all(side.isdecimal() and 32 <= int(side) <= 2048 for side in sides):
        raise ArgumentTypeError(f"expected rows and columns from 32 to 2048, such as 640x320, not {text!r}")
    return int(sides[0]), int(sides[1])


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="Gets one file for each scene, and keeps those it has.")
    add("--scenes", type=within(1, 1e5, int), default=100, help="How many, each of six pairs. Default: 100.")
    add("--first", type=within(0, 2**31, int), default=0, help="The first scene's number, which seeds it. Default: 0.")
    add("--size", type=_size, default=(640, 320), metavar="ROWSxCOLUMNS", help="Default: 640x320.")
    add("--assets", type=Path, metavar="FILE", help="Furniture and photographs from `assets`. Default: none.")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="cuda needs numba-cuda. Default: cpu.")
    add("--workers", type=within(1, 256, int), default=1, help="Processes. Default: 1.")
    add("--bounces", type=within(0, 8, int), default=1, help="Of the light; 0 is a quick draft. Default: 1.")
    add("--seconds", type=within(0, 1e7), default=float("inf"), help="Begin no scene after this long.")


def run(args: Namespace) -> None:
    start = time.time()
    from tqdm import tqdm

    from ..simulation.dataset import Job, render_folder

    job = Job(args.out, args.size, args.assets, args.device, args.bounces, deadline=start + args.seconds)
    numbers = range(args.first, args.first + args.scenes)
    done = list(tqdm(render_folder(job, numbers, args.workers), total=args.scenes, unit="scene", disable=None))
    print(f"{args.out}: {len(done)} scenes in {time.time() - start:.0f} s")
