"""Play a rendered walk into the real node, and report its rate and its error against the scene's truth."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .node import require_ros, why_no_ros
from .options import add_settings, refuse_options, within


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("demo_output"), metavar="DIR", help="Folder for the picture and the cloud."
    )
    parser.add_argument("--frames", type=within(1, 200, int), default=6, help="Frames to render. Default: 6.")
    parser.add_argument(
        "--width", type=within(256, 3840, int), default=1920, help="Width of the images. Default: 1920."
    )
    parser.add_argument(
        "--seconds", type=within(0.5, 3600), default=5.0, help="Time over which the rate is measured. Default: 5."
    )
    parser.add_argument("--cameras-only", action="store_true", help="Only publish the walk, until Ctrl-C.")
    add_settings(parser, only=("model",))


def run(args: Namespace) -> None:
    from ..tools import demo

    if args.cameras_only:
        refuse_options(args, ("out", "seconds", "model"), "--cameras-only")
        require_ros()
        with suppress(KeyboardInterrupt):
            demo.publish_forever(demo.render_walk(args.frames, args.width))
        return
    if len(args.ros_arguments) > 1:
        raise InputError("--ros-args has no effect on the demo without --cameras-only")
    if reason := why_no_ros():
        print(f"The demo runs the estimator without the ROS node, because {reason}.")
    shots = demo.render_walk(args.frames, args.width)
    outcome = (demo.through_estimator if reason else demo.through_node)(shots, args.model, args.seconds)
    print(demo.report(shots, outcome, args.out))
