"""The `dfi-omnistereo` command. Each module has `configure` and `run`, and imports late for a quick --help."""

import argparse
import logging
import signal
import sys
from importlib import import_module
from typing import NoReturn

from .. import __version__
from ..errors import InputError

COMMANDS = ("demo", "infer", "node", "calibrate", "simulate", "bag", "train", "evaluate", "export", "benchmark")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    ours = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    parser = _Parser(prog="dfi-omnistereo", description="Depth and point clouds from two stacked 360° cameras.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run, ros_arguments=arguments[ours:])
        module.configure(command)
    args = parser.parse_args(arguments[:ours])
    logging.basicConfig(format="%(message)s")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are cleared away
    try:
        args.run(args)
    except (InputError, OSError) as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
