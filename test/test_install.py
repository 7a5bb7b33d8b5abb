"""What `make` installs, and into which Python."""

import ast
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import setuptools
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import dfi_omnistereo_ros

ROOT = Path(__file__).parents[1]
install = runpy.run_path(ROOT / "scripts/install.py")
PINS = {pin.name: pin.specifier for pin in map(Requirement, install["constraints"](install["Python"]("", (3, 12))))}


@pytest.fixture
def package(monkeypatch):
    """The arguments of `setup`."""
    arguments = {}
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(setuptools, "setup", lambda **given: arguments.update(given))
    runpy.run_path("setup.py")
    return arguments


def requirements(package):
    extras = [line for extra in package["extras_require"].values() for line in extra]
    return list(map(Requirement, package["install_requires"] + extras))


@pytest.fixture
def pythons(tmp_path, monkeypatch):
    """Puts interpreters on an empty path. Each is this one, telling another version; None does not run."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PYTHON", raising=False)

    def add(versions):
        for name, version in versions.items():
            code = f"import sys; sys.version_info = {version}; exec(sys.argv[2])" if version else "exit(127)"
            (tmp_path / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{code}" "$@"\n')
            (tmp_path / name).chmod(0o755)

    return add


def test_every_requirement_has_a_pin_that_it_allows(package):
    for requirement in requirements(package):
        if not requirement.name.startswith("ros-"):
            (pin,) = PINS[canonicalize_name(requirement.name)]
            assert pin.version in requirement.specifier, requirement
    assert set(PINS) <= {canonicalize_name(requirement.name) for requirement in requirements(package)}


def imported_modules():
    for path in (ROOT / "dfi_omnistereo_ros").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_library_that_the_package_imports_is_required(package):
    required = {canonicalize_name(requirement.name) for requirement in requirements(package)}
    providers = packages_distributions()
    manifest = (ROOT / "package.xml").read_text()
    undeclared = [
        module
        for module in set(imported_modules()) - sys.stdlib_module_names
        if f"<exec_depend>{module}<" not in manifest
        and not required & set(map(canonicalize_name, providers.get(module, [module])))
    ]
    assert undeclared == []


def test_the_version_is_that_of_the_manifest(package):
    assert f"<version>{dfi_omnistereo_ros.__version__}</version>" in (ROOT / "package.xml").read_text()
    assert package["version"] == dfi_omnistereo_ros.__version__


@pytest.mark.parametrize(
    ("machine", "python", "without_a_build"),
    [
        ("aarch64", "3.12", ("ros-",)),
        ("x86_64", "3.14", ("kiss-icp",)),
        ("x86_64", "3.15", ("ros-", "kiss-icp", "onnxruntime", "small-gicp")),
    ],
)
def test_nothing_is_asked_for_where_it_has_no_build(package, machine, python, without_a_build):
    platform = {"platform_machine": machine, "python_version": python, "sys_platform": "linux"}
    asked = [one.name for one in requirements(package) if not one.marker or one.marker.evaluate(platform)]
    assert "torch" in asked
    assert [name for name in asked if name.startswith(without_a_build)] == []


@pytest.mark.parametrize(
    ("versions", "chosen"),
    [
        ({"python3": (3, 15), "python3.14": (3, 14), "python3.12": (3, 12)}, "python3.14"),
        ({"python3": (3, 15), "python3.14": None}, "python3"),  # a version manager's shim
        ({"python3": (3, 10), "python3.12": (3, 12)}, "python3.12"),
    ],
)
def test_the_python_that_runs_the_node_is_preferred(pythons, versions, chosen):
    pythons(versions)
    assert install["choose_python"]("").command == chosen


def test_make_finds_a_python_where_pyenv_lacks_the_preferred_one(tmp_path):
    checkout = tmp_path / "my checkout"
    (checkout / "scripts").mkdir(parents=True)
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, checkout)
    (checkout / "scripts/install.py").write_text("import sys; print('installing for', sys.argv[1])")
    shim = tmp_path / "python3"  # as pyenv's, it fails in a folder that asks for a missing version
    shim.write_text(f'#!/bin/sh\n[ ! -f .python-version ] && exec "{sys.executable}" "$@"\n')
    shim.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "installing for demo" in subprocess.check_output(["make", "setup"], cwd=checkout, env=environment, text=True)


def test_an_old_python_is_refused_in_one_line(pythons):
    pythons({"python3": (3, 10)})
    with pytest.raises(SystemExit, match="no Python 3.12 or later"):
        install["choose_python"]("")


@pytest.mark.parametrize("numpy", ["1.26.4", "2.1.0"])
def test_a_vendors_torch_is_kept_with_a_numpy_that_it_can_load(numpy):
    chosen = install["constraints"](install["Python"]("python", (3, 12), torch="2.8.0a0+nv25.6", numpy=numpy))
    assert [line for line in chosen if line.startswith("torch==")] == ["torch==2.8.0a0+nv25.6"]
    assert ("numpy==1.26.4" in chosen) == (numpy == "1.26.4")
    assert any(line.startswith("scipy==") for line in chosen) != (numpy == "1.26.4")


def test_pytest_loads_no_plugin_of_a_sourced_distribution(tmp_path):
    info = tmp_path / "launch_testing-3.4.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: launch_testing\nVersion: 3.4\n")
    (info / "entry_points.txt").write_text("[pytest11]\nlaunch_testing = a_plugin_that_cannot_load\n")
    command = [sys.executable, "-m", "pytest", "--noconftest", "--collect-only", "test/ros/test_worker.py"]
    environment = {"PYTHONPATH": f"{tmp_path}:{sysconfig.get_path('purelib')}"}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
