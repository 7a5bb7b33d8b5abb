"""Record a robot's walk through a rendered building as a bag, with true depth, a LiDAR, poses and TF."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import within


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="BAG", help="Folder of the new bag.")
    add("--frames", type=within(1, 1e6, int), help="Default: one whole loop of 31 m.")
    add("--width", type=within(256, 5760, int), default=1920, help="Of the images. Default: 1920.")
    add("--rate", type=within(0.1, 120), default=4.0, help="Frames a second. Default: 4.")
    add("--speed", type=within(0, 10), default=0.8, help="Metres a second. Default: 0.8.")
    add("--baseline", type=within(0.01, 1.5), default=0.2, help="Metres. Default: 0.2.")
    add(
        "--misalignment",
        type=within(-360, 360),
        nargs=3,
        default=(0, 0, 0),
        metavar=("ROLL", "PITCH", "YAW"),
        help="Of the top camera, degrees.",
    )
    add("--skew", type=within(-1, 1), default=0.0, help="Seconds by which the top camera exposes later.")
    add("--noise", type=within(0, 50), default=2.0, help="Grey levels. Default: 2.")
    add("--jpeg", action="store_true", help="Record compressed images.")
    add("--seed", type=within(0, 2**32, int), default=0, help="Chooses the building's furniture and textures.")


def run(args: Namespace) -> None:
    from ..simulation.recording import record_walk
    from ..simulation.walk import LOOP_LENGTH, RUN_UP_SECONDS, Walk, distance_at

    frames = args.frames or (
        round((LOOP_LENGTH / args.speed + RUN_UP_SECONDS / 2) * args.rate) + 1 if args.speed else 50
    )
    walk = Walk(args.width // 2 * 2, args.baseline, tuple(args.misalignment), args.noise, args.seed)
    record_walk(args.out, walk, frames, args.rate, args.speed, args.skew, args.jpeg)
    length = distance_at((frames - 1) / args.rate, args.speed)
    print(f"{args.out}: {frames} frames over {length:.1f} m, baseline {args.baseline} m")
