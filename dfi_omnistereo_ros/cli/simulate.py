"""Record a robot's walk through a rendered building as a bag, with true depth, a LiDAR, poses and TF."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import within

_FRAMES_AT_REST = 50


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
    add("--hidden-skew", type=within(-1, 1), default=0.0, help="More such seconds, which its stamps do not show.")
    add("--stops", type=within(0, 8, int), default=0, help="Times that the robot stops on a loop, and turns aside.")
    add("--passer-by", action="store_true", help="Someone paces up and down beside the start.")
    add("--noise", type=within(0, 50), default=2.0, help="Grey levels. Default: 2.")
    add("--jpeg", action="store_true", help="Record compressed images.")
    add("--seed", type=within(0, 2**32, int), default=0, help="Chooses the building's furniture and textures.")


def run(args: Namespace) -> None:
    from ..simulation.recording import record_walk
    from ..simulation.route import Drive
    from ..simulation.walk import Walk

    drive = Drive(args.speed, args.stops)
    frames = args.frames or (round(drive.loop_seconds * args.rate) + 1 if args.speed else _FRAMES_AT_REST)
    walk = Walk(args.width // 2 * 2, args.baseline, tuple(args.misalignment), args.noise, args.seed, args.passer_by)
    record_walk(args.out, walk, frames, args.rate, args.speed, args.skew, args.jpeg, args.hidden_skew, args.stops)
    length = drive.at((frames - 1) / args.rate).distance
    print(f"{args.out}: {frames} frames over {length:.1f} m, baseline {args.baseline} m")
