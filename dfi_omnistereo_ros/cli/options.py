"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ..settings import EstimatorSettings, Settings

if TYPE_CHECKING:
    from ..bags.replay import Replay


def within(low: float, high: float, kind: type = float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not (math.isfinite(value := kind(text)) and low <= value <= high):
            raise ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return number


def add_settings(parser: ArgumentParser, kind: type = EstimatorSettings, only: Collection[str] = ()) -> None:
    group = parser.add_argument_group("settings")
    for setting in fields(kind):
        if only and setting.name not in only:
            continue
        form: dict[str, Any] = {"type": setting.type, "metavar": "TEXT" if setting.type is str else "N"}
        if setting.type is bool:
            form = {"action": "store_true"}
        elif isinstance(setting.default, tuple):
            form = {"type": float, "nargs": 2, "metavar": ("LOW", "HIGH")}
        about = setting.metadata["about"] + (f" Default: {setting.default}." if setting.default else "")
        group.add_argument(f"--{setting.name.replace('_', '-')}", default=setting.default, help=about, **form)


def settings_of(args: Namespace) -> Settings:
    given = {setting.name: getattr(args, setting.name) for setting in fields(Settings) if hasattr(args, setting.name)}
    return Settings(**{name: tuple(value) if isinstance(value, list) else value for name, value in given.items()})  # type: ignore[arg-type]


def add_camera_topics(parser: ArgumentParser) -> None:
    for name in ("top", "bottom"):
        parser.add_argument(f"--{name}", metavar="TOPIC", help=f"The {name} camera's topic in the bag, if in doubt.")


def open_replay(path: str, args: Namespace) -> "Replay":
    from ..depth.configuration import make_rig

    settings = settings_of(args)
    make_rig(settings)  # a bad rig is refused before the slow imports
    from ..bags.recordings import Recording
    from ..bags.replay import Replay

    return Replay(Recording(path), settings, args.top, args.bottom)
