"""Pack furniture, photographs and skies into one file for `render --assets`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="The new .npz file.")
    add("--furniture", type=Path, nargs="+", default=[], metavar="SH3F", help="Sweet Home 3D's furniture libraries.")
    add("--photos", type=Path, nargs="+", default=[], metavar="IMAGE", help="Pictures to use as textures.")
    add("--skies", type=Path, nargs="+", default=[], metavar="EXR", help="Equirectangular panoramas.")


def run(args: Namespace) -> None:
    from ..files import refuse_existing
    from ..simulation.scenes.assets import write_assets
    from ..simulation.scenes.sources import collect_assets

    refuse_existing(args.out)
    assets = collect_assets(args.furniture, args.photos, args.skies)
    write_assets(args.out, assets)
    counts = f"{len(assets.models)} models, {len(assets.swatches) + len(assets.photos)} textures"
    print(f"{args.out}: {counts}, {len(assets.skies)} skies, {args.out.stat().st_size / 1e6:.1f} MB")
