"""Measure a rig's alignment from image pairs or a bag, and write a rig file."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..settings import Settings
from .options import add_recording, add_settings, open_replay, settings_of

_BAG_FRAMES = 16


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="One bag, or images: TOP BOTTOM [TOP BOTTOM ...].")
    parser.add_argument(
        "--out", type=Path, default=Path("rig.yaml"), help="The rig file; a picture is written beside it."
    )
    parser.add_argument("--overwrite", action="store_true", help="Replace that file if it exists.")
    add_recording(parser)
    add_settings(
        parser, Settings, ("baseline", "rig", "elevation_deg", "mask", "max_skew", "top_delay", "bottom_delay")
    )


def _pairs(args: Namespace) -> Iterator[tuple[Any, Any]]:
    from ..images import read_image

    if len(args.inputs) == 1:
        from contextlib import suppress
        from itertools import islice

        from ..messages.processor import images_of

        replay = open_replay(args.inputs, args)
        for pair, _ in islice(
            replay.pairs(), 0, None, max(1, replay.recording.count(replay.cameras[1:]) // _BAG_FRAMES)
        ):
            with suppress(InputError):
                yield images_of(pair)
    elif len(args.inputs) % 2:
        raise InputError(f"images come in pairs, top then bottom, and {len(args.inputs)} were given")
    else:
        yield from zip(map(read_image, args.inputs[::2]), map(read_image, args.inputs[1::2]), strict=True)


def run(args: Namespace) -> None:
    from ..calibration.recording import calibrate
    from ..depth.configuration import make_rig
    from ..files import atomic, refuse_existing
    from ..images import write_image

    path = args.out if args.out.suffix and not args.out.is_dir() else args.out / "rig.yaml"
    picture = path.with_name(f"{path.stem}_alignment.png")
    if not args.overwrite:
        refuse_existing(path)
    result = calibrate(make_rig(settings_of(args)), _pairs(args))
    with atomic(picture) as scratch:
        write_image(scratch, result.picture)
        result.rig.save(path, result.summary)
    print(f"{result.summary}\nWrote {path} and {picture}")
