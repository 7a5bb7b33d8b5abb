"""The `dfi-omnistereo` command. Each module has `configure` and `run`, and imports late for a quick --help."""

import argparse
import sys
from importlib import import_module
from typing import NoReturn

from .. import __version__
from ..errors import InputError, not_installed
from .process import stopping_cleanly, tune_process

COMMANDS = (
    "demo",
    "infer",
    "node",
    "calibrate",
    "simulate",
    "bag",
    "assets",
    "render",
    "train",
    "evaluate",
    "export",
    "benchmark",
)
_ROS_COMMANDS = ("node", "demo")  # launch files start these


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="dfi-omnistereo",
        description="Depth and point clouds from two stacked 360° cameras.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run, default_of=command.get_default)
        module.configure(command)
    return parser


def _parse(arguments: list[str]) -> argparse.Namespace:
    """Everything from --ros-args on is for ROS."""
    ours = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    parser = _parser()
    args = parser.parse_args(arguments[:ours])
    args.ros_arguments = arguments[ours:]
    if len(args.ros_arguments) > 1 and args.command not in _ROS_COMMANDS:  # ros2 launch adds the bare word
        parser.error(f"{args.command} takes no --ros-args: give its settings as options")
    return args


def _describe(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return str(not_installed(error))
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def main(arguments: list[str] | None = None) -> int:
    args = _parse(sys.argv[1:] if arguments is None else arguments)
    tune_process()
    try:
        with stopping_cleanly():
            args.run(args)
    except (InputError, OSError, ModuleNotFoundError) as error:
        print("error:", _describe(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
