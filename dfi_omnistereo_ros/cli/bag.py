"""Turn every pair of a recording into the node's topics, a video or a 3D view. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError
from ..settings import OUTPUT_NAMES, Settings
from .options import add_recording, add_settings, open_replay


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("bag", help="A bag's folder, or one .mcap or .db3 file.")
    parser.add_argument(
        "--out", type=Path, metavar="BAG", help="Folder of the new bag. /tf and /tf_static are copied to it."
    )
    parser.add_argument(
        "--outputs", nargs="+", choices=OUTPUT_NAMES, default=OUTPUT_NAMES, help="What it holds. Default: all."
    )
    parser.add_argument("--video", type=Path, metavar="FILE.mp4", help="Write a preview video.")
    parser.add_argument("--rerun", type=Path, metavar="FILE.rrd", help="Write a 3D view for Rerun.")
    add_recording(parser)
    add_settings(parser, Settings)


def run(args: Namespace) -> None:
    from ..files import refuse_existing

    if not (targets := [path for path in (args.out, args.video, args.rerun) if path]):
        raise InputError("there is nothing to write: give --out, --video or --rerun")
    for path in targets:
        refuse_existing(path)
        if args.out and args.out.resolve() in path.resolve().parents:
            raise InputError(f"{path} must lie outside the new bag {args.out}")
    replay = open_replay([args.bag], args)

    from ..bags.recordings import make_message, new_bag
    from ..messages.processor import outputs_of
    from ..viz.viewers import rerun_recording, video

    with ExitStack() as stack:
        bag = stack.enter_context(new_bag(args.out)) if args.out else None
        viewers = [
            stack.enter_context(kind(path))
            for kind, path in ((video, args.video), (rerun_recording, args.rerun))
            if path
        ]
        for frame, pair, time, _ in replay.results(("/tf", "/tf_static"), bag.copy) if bag else replay.results():
            if bag:
                for name, message in outputs_of(
                    frame, pair, dict.fromkeys(args.outputs), replay.settings, make_message
                ):
                    bag.write(f"/omnistereo/{name}", time, message)
            for show in viewers:
                show(frame, pair.stamp)
    print(f"{replay.summary()}; wrote {', '.join(map(str, targets))}")
