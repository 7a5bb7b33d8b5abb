"""Turn a bag or two videos into the node's topics, a video or a 3D view. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError
from ..settings import OUTPUT_NAMES, Settings
from .options import add_recording, add_settings, open_replay, refuse_options

_ON_REQUEST = ("disparity", "confidence", "preview")  # together they would triple a bag's size
_DEFAULT_OUTPUTS = tuple(name for name in OUTPUT_NAMES if name not in _ON_REQUEST)
_TRANSFORMS = ("/tf", "/tf_static")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="A ROS 2 or ROS 1 bag, or two videos: TOP BOTTOM.")
    add("--out", type=Path, metavar="BAG", help="Folder of the new bag. /tf and /tf_static are copied to it.")
    add(
        "--outputs",
        nargs="+",
        choices=(*OUTPUT_NAMES, "all"),
        default=_DEFAULT_OUTPUTS,
        help=f"The topics of the new bag. Default: {' '.join(_DEFAULT_OUTPUTS)}.",
    )
    add("--video", type=Path, metavar="FILE.mp4", help="Write a preview video.")
    add("--rerun", type=Path, metavar="FILE.rrd", help="Write a 3D view for Rerun.")
    add_recording(parser)
    add_settings(parser, Settings)


def _checked_targets(args: Namespace) -> list[Path]:
    from ..files import refuse_existing

    if not (targets := [path for path in (args.out, args.video, args.rerun) if path]):
        raise InputError("there is nothing to write: give --out, --video or --rerun")
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("--out, --video and --rerun each need a name of their own")
    for path in targets:
        refuse_existing(path)
        if args.out and args.out.resolve() in path.resolve().parents:
            raise InputError(f"{path} must lie outside the new bag {args.out}")
    return targets


def _checked_outputs(args: Namespace) -> list[str]:
    """The topics to write. Settings of any other are refused. Those of the scan are not: it adds to the depth."""
    outputs = [name for name in OUTPUT_NAMES if args.out and (name in args.outputs or "all" in args.outputs)]
    if not args.out:
        refuse_options(args, ("outputs", "frame_id", "publish_tf"), "a video or a 3D view: it needs --out")
    if "points" not in outputs:
        names = [name for name in vars(args) if name.startswith("cloud_")]
        refuse_options(args, names, "these outputs: it needs --out, with points among --outputs")
    if "odom" not in outputs and not args.publish_tf:
        refuse_options(args, ("odom_frame", "base_frame"), "these outputs: it needs odom, or --publish-tf")
    return outputs


def run(args: Namespace) -> None:
    targets = _checked_targets(args)
    outputs = _checked_outputs(args)
    replay = open_replay(args.inputs, args)

    from ..bags.recordings import make_message
    from ..bags.writing import new_bag
    from ..messages.processor import outputs_of
    from ..viz.viewers import rerun_recording, video

    with ExitStack() as stack:
        bag = stack.enter_context(new_bag(args.out)) if args.out else None
        kinds = ((video, args.video), (rerun_recording, args.rerun))
        viewers = [stack.enter_context(kind(path)) for kind, path in kinds if path]
        for frame, pair, time, _ in replay.results(_TRANSFORMS, bag.copy) if bag else replay.results():
            if bag:
                base = replay.base_from_camera(pair)
                for name, message in outputs_of(frame, pair, outputs, replay.settings, make_message, base):
                    if name != "/tf_static" or replay.done == 1:
                        bag.write(name if name.startswith("/") else f"/omnistereo/{name}", time, message)
            for show in viewers:
                show(frame, pair.stamp)
    print(f"{replay.summary()}; wrote {', '.join(map(str, targets))}")
