"""Find a rig's alignment, lenses, mask and delay, check its scale, and write a rig file and a page about it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..settings import Settings
from .options import (
    BAG_OPTIONS,
    VIDEO_OPTIONS,
    add_recording,
    add_settings,
    is_video,
    open_replay,
    refuse_options,
    settings_of,
    within,
)

if TYPE_CHECKING:
    from ..geometry.rig import Rig
    from ..tools.calibration.sources import Source

_SETTINGS = ("baseline", "rig", "elevation_deg", "mask", "model", "device", "resolution", *BAG_OPTIONS)


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT [INPUT ...] --baseline N [--out FILE] [options]"
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="A bag, two videos, or images: TOP BOTTOM [TOP BOTTOM ...].")
    add(
        "--out",
        type=Path,
        default=Path("rig.yaml"),
        metavar="FILE",
        help="The rig file to write. The page and the mask go beside it. Default: rig.yaml.",
    )
    add("--overwrite", action="store_true", help="Replace those files if they exist.")
    add("--kalibr", type=Path, metavar="FILE", help="A Kalibr camera chain of the four lenses, to start from.")
    add(
        "--camera-height",
        dest="true_height",
        type=within(0.05, 20),
        metavar="METRES",
        help="The bottom camera's true height above the floor. The baseline is corrected to match it.",
    )
    add_recording(parser)
    add_settings(parser, Settings, _SETTINGS)


def _source(args: Namespace, rig: "Rig") -> "Source":
    from ..bags.replay import Replay
    from ..tools.calibration.sources import ImageFiles, Recorded

    if len(args.inputs) > 1 and not any(map(is_video, args.inputs)):
        refuse_options(args, (*BAG_OPTIONS, *VIDEO_OPTIONS), "images")
        return ImageFiles(args.inputs, rig)
    replay = open_replay(args.inputs, args)
    return Recorded(lambda: Replay(replay.recording, replay.settings, *replay.cameras))


def run(args: Namespace) -> None:
    from ..calibration.kalibr import read_chain
    from ..depth.configuration import make_rig
    from ..files import into_folder, refuse_existing

    path = args.out if args.out.suffix and not args.out.is_dir() else args.out / "rig.yaml"
    page_path, mask_path, picture_path = (
        path.with_name(path.stem + ending) for ending in ("_report.html", "_mask.png", "_alignment.png")
    )
    if not args.overwrite:
        refuse_existing(path)
        refuse_existing(mask_path)
    chain = read_chain(args.kalibr) if args.kalibr else None
    if chain and not (args.baseline or args.rig):
        args.baseline = round(chain.baseline, 4)
    settings = settings_of(args)
    rig = make_rig(settings)
    source = _source(args, rig)

    from ..images import write_image
    from ..tools.calibration.page import alignment_picture, page
    from ..tools.calibration.procedure import calibrate
    from ..tools.calibration.verdict import verdict_on

    with into_folder(path.parent) as folder:
        findings = calibrate(rig, source, settings, chain, folder / mask_path.name)
        verdict = verdict_on(findings, args.true_height)
        rig = replace(verdict.rig, mask=str(mask_path)) if findings.has_new_mask else verdict.rig
        (folder / path.name).write_text(rig.to_yaml(path.parent, verdict.text()), encoding="utf-8")
        (folder / page_path.name).write_text(page(findings, verdict, path.name), "utf-8", "replace")
        write_image(folder / picture_path.name, alignment_picture(findings))
    print(f"{verdict.text()}\nWrote {path}. Open {page_path} to check it.")
