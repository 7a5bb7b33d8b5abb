"""Depth, disparity, a cloud and a picture from two image files."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from .options import add_settings, is_video, settings_of


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s top bottom (--rig FILE | --baseline N) --out DIR [options]"
    parser.add_argument("top", type=Path, help="The top camera's image.")
    parser.add_argument("bottom", type=Path, help="The bottom camera's image.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder for the results.")
    add_settings(parser)


def run(args: Namespace) -> None:
    if is_video(args.top) or is_video(args.bottom):
        raise InputError("infer takes two images: for two videos, use bag")
    import numpy as np

    from ..depth.configuration import make_estimator, make_rig
    from ..files import into_folder
    from ..images import read_image, write_image

    settings = settings_of(args)
    rig = make_rig(settings)
    top = read_image(args.top)
    bottom = read_image(args.bottom)
    estimator = make_estimator(settings, rig)
    frame = estimator(top, bottom)

    from ..viz.pictures import overview
    from ..viz.ply import write_ply

    with into_folder(args.out) as folder:
        for name in ("depth", "disparity", "confidence"):
            np.save(folder / f"{name}.npy", getattr(frame, name))
        write_ply(folder / "cloud.ply", frame.cloud())
        write_image(folder / "preview.png", overview(frame.colour, frame.depth))
        description = {"elevation_deg": frame.elevation_deg, "model": estimator.model}
        (folder / "frame.json").write_text(json.dumps(description) + "\n")
    low, high = frame.elevation_deg
    print(f"{args.out}: {np.isfinite(frame.depth).mean():.0%} of the pixels from {low:.1f}° to {high:.1f}° have depth")
