"""Turn a bag or two videos into the node's topics, a video or a 3D view. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import OUTPUT_NAMES, EstimatorSettings, ScanSettings, Settings
from .options import add_recording, add_settings, open_replay, refuse_options

if TYPE_CHECKING:
    from ..bags.replay import Replay
    from ..bags.writing import BagWriter
    from ..viz.viewers import Viewer

_RIG_SETTINGS = ("baseline", "rig", "elevation_deg", "mask")
_ON_REQUEST = ("disparity", "confidence", "preview")  # together they would triple a bag's size
_DEFAULT_OUTPUTS = tuple(name for name in OUTPUT_NAMES if name not in _ON_REQUEST)
_TRANSFORMS = ("/tf", "/tf_static")


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT [INPUT] (--rig FILE | --baseline N) [--out BAG] [options]"
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="A ROS 2 or ROS 1 bag, or two videos: TOP BOTTOM.")
    add("--out", type=Path, metavar="BAG", help="Folder of the new bag. /tf and /tf_static are copied to it.")
    add(
        "--outputs",
        nargs="+",
        choices=(*OUTPUT_NAMES, "all"),
        default=_DEFAULT_OUTPUTS,
        metavar="NAME",
        help=f"The topics of the new bag. Default: {' '.join(_DEFAULT_OUTPUTS)}. Others: {' '.join(_ON_REQUEST)} all.",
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
    if not _needs_depth(args, outputs):
        names = [setting.name for setting in (*fields(EstimatorSettings), *fields(ScanSettings))]
        refuse_options(args, (name for name in names if name not in _RIG_SETTINGS), "odom, which needs no depth")
    return outputs


def _needs_depth(args: Namespace, outputs: list[str]) -> bool:
    return bool(outputs != ["odom"] or args.video or args.rerun)


def run(args: Namespace) -> None:
    targets = _checked_targets(args)
    outputs = _checked_outputs(args)
    replay = open_replay(args.inputs, args)

    from ..bags.writing import new_bag
    from ..viz.viewers import rerun_recording, video

    with ExitStack() as stack:
        bag = stack.enter_context(new_bag(args.out)) if args.out else None
        kinds = ((video, args.video), (rerun_recording, args.rerun))
        viewers = [stack.enter_context(kind(path)) for kind, path in kinds if path]
        if bag and not _needs_depth(args, outputs):
            _write_odometry(replay, bag)
        else:
            _write_frames(replay, bag, outputs, viewers)
    print(f"{replay.summary()}; wrote {', '.join(map(str, targets))}")


def _topic(name: str) -> str:
    return name if name.startswith("/") else f"/omnistereo/{name}"


def _write_frames(replay: "Replay", bag: "BagWriter | None", outputs: list[str], viewers: list["Viewer"]) -> None:
    from ..bags.recordings import make_message
    from ..messages.processor import outputs_of

    for frame, pair, time, _ in replay.results(_TRANSFORMS, bag.copy) if bag else replay.results():
        if bag:
            base = replay.base_from_camera(pair)
            for name, message in outputs_of(frame, pair, outputs, replay.settings, make_message, base):
                if name != "/tf_static" or replay.done == 1:
                    bag.write(_topic(name), time, message)
        for show in viewers:
            show(frame, pair.stamp)


def _write_odometry(replay: "Replay", bag: "BagWriter") -> None:
    from ..bags.recordings import make_message
    from ..messages.processor import odometry_outputs

    for odometry, pair, time in replay.poses(_TRANSFORMS, bag.copy):
        base = replay.base_from_camera(pair)
        for name, message in odometry_outputs(odometry, pair, ["odom"], replay.settings, make_message, base):
            bag.write(_topic(name), time, message)
