"""Makes or updates .venv for the Makefile. Any Python 3 can run this, so that an old one gets a clear refusal.

Usage: python3 scripts/install.py demo|test
"""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PINS = ROOT / "constraints.txt"
OLDEST_PYTHON = (3, 12)
EXTRAS = {"demo": ["foundation"], "test": ["all", "test", "lint"]}
_COMPILE_KERNELS = "from dfi_omnistereo_ros import DepthEstimator, Rig; DepthEstimator(Rig(0.2)).warm_up()"

_DESCRIBE = """
import importlib, json, sys

def load(name):
    try:
        return importlib.import_module(name)
    except Exception:
        return None

facts = {"version": sys.version_info[:2], "rclpy": "rclpy" in sys.argv and bool(load("rclpy"))}
torch = "torch" in sys.argv and load("torch")
if torch and (torch.version.cuda or torch.version.hip):
    from importlib.metadata import version
    facts.update(torch=version("torch"), numpy=getattr(load("numpy"), "__version__", ""))
print(json.dumps(facts))
"""


class Python(NamedTuple):
    command: str
    version: tuple[int, int]
    rclpy: bool = False
    torch: str = ""  # the version of a GPU build that imports
    numpy: str = ""  # the version that this torch runs with


def describe(command: str, *modules: str) -> Python | None:
    """None if it does not run, as with a version manager's shim. Only `modules` are tried: torch takes seconds."""
    try:
        output = subprocess.check_output([command, "-c", _DESCRIBE, *modules], stderr=subprocess.DEVNULL, text=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    facts = json.loads(output.splitlines()[-1])
    return Python(command, **{**facts, "version": tuple(facts["version"])})


def choose_python(distribution: str) -> Python:
    """$PYTHON, or a sourced distribution's, or that of .python-version, or the nearest that is at hand."""
    preferred = (ROOT / ".python-version").read_text().strip()
    commands = [f"python{preferred}", "python3.13", "python3.12", "python3", "python3.15"]
    if distribution:
        commands.insert(0, "/usr/bin/python3")
    if os.environ.get("PYTHON"):
        commands = [os.environ["PYTHON"]]
    for command in commands:
        python = describe(command, *(["rclpy"] if distribution else []))
        if python and distribution and python.rclpy and python.version < OLDEST_PYTHON:
            sys.exit(f"error: ROS 2 {distribution} has a Python older than 3.12: use release 0.2.1, or Jazzy or later")
        if python and python.version >= OLDEST_PYTHON and (python.rclpy or not distribution):
            return python
    wanted = f"that imports the rclpy of ROS 2 {distribution}" if distribution else "3.12 or later"
    sys.exit(f"error: no Python {wanted} among {', '.join(commands)}: name one with make PYTHON=/path/to/python")


def constraints(present: Python) -> list[str]:
    """The pins, except that a GPU build of torch stays: a vendor's may be the only one with kernels for the GPU."""
    pins = [line for line in PINS.read_text().splitlines() if not line.startswith("#")]
    if not present.torch:
        return pins
    if present.numpy.startswith("1."):  # such a build may not load NumPy 2, which the pinned libraries need
        return [f"torch=={present.torch}", f"numpy=={present.numpy}"]
    return [f"torch=={present.torch}", *(pin for pin in pins if not pin.startswith("torch=="))]


def create(python: Python, distribution: str) -> None:
    # A distribution's rclpy needs the system's packages, and a vendor's torch is one of them.
    described = describe(python.command, "torch")
    shared = ["--system-site-packages"] if distribution or (described and described.torch) else []
    subprocess.run([python.command, "-m", "venv", "--clear", *shared, str(VENV)], check=True)
    (VENV / "COLCON_IGNORE").touch()


def install(extras: list[str]) -> None:
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    command = str(VENV / "bin/python")
    present = describe(command, "torch")
    if present is None:
        sys.exit("error: the Python in .venv does not run: remove .venv, and try again")
    if present.torch:
        print(f"Keeping PyTorch {present.torch}.", flush=True)
    chosen = VENV / "constraints.txt"
    chosen.write_text("\n".join(constraints(present)) + "\n")
    pip = [command, "-m", "pip", "install", "--quiet", "--constraint", str(chosen)]
    subprocess.run([*pip, "--editable", f".[{','.join(extras)}]"], cwd=ROOT, check=True)
    for arguments in (["-m", "compileall", "-q", "dfi_omnistereo_ros"], ["-c", _COMPILE_KERNELS]):
        subprocess.run([command, *arguments], cwd=ROOT, check=False)  # these only shorten the first start


def main(goal: str) -> None:
    distribution = os.environ.get("ROS_DISTRO", "")
    record = VENV / "installed.json"
    state = json.loads(record.read_text()) if record.exists() else {}
    if state.get("distribution") and not distribution:  # a robot's environment outlives a shell without ROS
        distribution = state["distribution"]
        print(f".venv was made for ROS 2 {distribution}: source it to run the node.")
    else:
        python = choose_python(distribution)
        existing = describe(str(VENV / "bin/python"))
        # Wheels of rclpy must never lie beside a distribution's own.
        clashes = distribution and any(VENV.glob("lib/*/site-packages/ros_wheels_bootstrapper"))
        isolated = distribution and existing and "system-site-packages = true" not in (VENV / "pyvenv.cfg").read_text()
        if not existing or existing.version != python.version or clashes or isolated:
            create(python, distribution)
            state = {}
    sources = hashlib.sha256((ROOT / "setup.py").read_bytes() + PINS.read_bytes()).hexdigest()
    installed = state.get("extras", []) if state.get("sources") == sources else []
    extras = EXTRAS[goal] + ([] if distribution else ["ros-wheels"])
    if not set(extras) <= set(installed):
        install(extras)
        extras = sorted({*installed, *extras})
        record.write_text(json.dumps({"distribution": distribution, "sources": sources, "extras": extras}))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except subprocess.CalledProcessError:
        sys.exit("error: .venv could not be set up; the cause is above")
