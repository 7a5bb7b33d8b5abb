"""Write the network as ONNX, at a fixed size and iteration count, checked against PyTorch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import within


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument("--model", default="lite", help="A preset or a checkpoint. Default: lite.")
    parser.add_argument("--width", type=within(128, 6144, int), default=1920, help="Default: 1920.")
    parser.add_argument(
        "--height", type=within(32, 3072, int), default=640, help="Default: 640, which is ±60° at 1920."
    )
    parser.add_argument(
        "--elevation-deg",
        type=within(-90, 90),
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="Elevations that the images span, for a network of the column family. Default: unknown.",
    )
    parser.add_argument("--iterations", type=within(1, 64, int), help="Default: the model's own count.")


def run(args: Namespace) -> None:
    from ..errors import InputError

    if args.out.suffix.lower() != ".onnx":
        raise InputError(f"--out must end in .onnx, not {args.out.name}")
    band = tuple(args.elevation_deg or ()) or None
    if band and band[0] >= band[1]:
        raise InputError("--elevation-deg takes the lower elevation first")
    from ..backends.export import export
    from ..model.loading.presets import load_network

    network = load_network(args.model)
    iterations = args.iterations or network.conventions.iterations
    difference = export(network, args.out, args.height, args.width, iterations, band)
    print(f"{args.out}: ONNX Runtime is within {difference:.5f} px of PyTorch")
