"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..settings import EstimatorSettings, Settings

if TYPE_CHECKING:
    from ..bags.replay import Replay

BAG_OPTIONS = ("top", "bottom", "max_skew", "top_delay", "bottom_delay")
VIDEO_OPTIONS = ("rate", "offset")
_FILE_SETTINGS = ("rig", "mask")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".mts", ".insv", ".lrv")


def within(low: float, high: float, kind: type = float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not (math.isfinite(value := kind(text)) and low <= value <= high):
            raise ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return number


def _placeholder(setting: Field[Any]) -> str:
    if setting.name in _FILE_SETTINGS:
        return "FILE"
    return "NAME" if setting.type is str else "N"


def add_settings(parser: ArgumentParser, kind: type = EstimatorSettings, only: Collection[str] = ()) -> None:
    group = parser.add_argument_group("settings")
    for setting in fields(kind):
        if only and setting.name not in only:
            continue
        form: dict[str, Any] = {"type": setting.type, "metavar": _placeholder(setting)}
        if setting.type is bool:
            form = {"action": "store_true"}
        elif isinstance(setting.default, tuple):
            form = {"type": float, "nargs": 2, "metavar": ("LOW", "HIGH")}
        default = " ".join(map(str, setting.default)) if isinstance(setting.default, tuple) else setting.default
        about = setting.metadata["about"] + (f" Default: {default}." if default else "")
        group.add_argument(f"--{setting.name.replace('_', '-')}", default=setting.default, help=about, **form)


def settings_of(args: Namespace) -> Settings:
    given = {setting.name: getattr(args, setting.name) for setting in fields(Settings) if hasattr(args, setting.name)}
    return Settings(**{name: _plain(value) for name, value in given.items()})


def refuse_options(args: Namespace, names: Iterable[str], what: str) -> None:
    """No option is accepted and then ignored. `what` ends the sentence "--name has no effect on ..."."""
    for name in names:
        if hasattr(args, name) and _plain(getattr(args, name)) != _plain(args.default_of(name)):
            raise InputError(f"--{name.replace('_', '-')} has no effect on {what}")


def _plain(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def add_recording(parser: ArgumentParser, videos: bool = True) -> None:
    group = parser.add_argument_group("recording")
    for name in ("top", "bottom"):
        about = f"The {name} camera's topic in a bag. Default: the image topic with '{name}' in its name."
        group.add_argument(f"--{name}", metavar="TOPIC", help=about)
    if not videos:
        return
    group.add_argument(
        "--rate",
        type=within(0.01, 240),
        default=10.0,
        metavar="HZ",
        help="Most pairs a second that are taken from two videos. Default: 10.",
    )
    group.add_argument(
        "--offset",
        type=within(-86_400, 86_400),
        metavar="SECONDS",
        help="How much earlier the top video was started. Default: found from the pictures.",
    )


def is_video(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _VIDEO_SUFFIXES and not Path(path).is_dir()


def is_recording(path: str | Path) -> bool:
    """A video, a bag's folder or one of a bag's files, as against a folder of images."""
    path = Path(path)
    return path.is_file() or any(any(path.glob(name)) for name in ("metadata.yaml", "*.mcap*", "*.db3*", "*.bag"))


def open_replay(paths: Sequence[str], args: Namespace) -> "Replay":
    """`paths` is one bag, or the top and the bottom camera's video."""
    from ..depth.configuration import make_rig
    from ..images import SUFFIXES

    settings = settings_of(args)
    rig = make_rig(settings)  # a bad rig is refused before the slow imports
    videos = list(map(is_video, paths))
    if videos == [True] or (len(paths) == 1 and Path(paths[0]).suffix.lower() in SUFFIXES):
        raise InputError(
            f"{paths[0]} is one file, and each camera needs its own: give TOP BOTTOM."
            " If it holds both views, split it into two files"
        )
    if videos not in ([False], [True, True]):
        raise InputError(f"give one bag, or two videos ({' '.join(_VIDEO_SUFFIXES)}), not {' '.join(paths)}")
    from ..bags.recordings import Recording
    from ..bags.replay import Replay

    if videos == [False]:
        refuse_options(args, VIDEO_OPTIONS, "a bag")
        return Replay(Recording(paths[0]), settings, args.top, args.bottom)
    from ..bags.videos import VideoPair

    refuse_options(args, BAG_OPTIONS, "videos, whose timing is set by --offset")
    pair = VideoPair(paths[0], paths[1], rig, args.rate, args.offset)
    if args.offset is None:
        order = "earlier" if pair.offset >= 0 else "later"
        print(f"The top video was started {abs(pair.offset):.2f} s {order} than the bottom one.")
    return Replay(pair, replace(settings, max_skew=pair.max_skew), None, None)
