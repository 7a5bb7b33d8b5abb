"""The node, with optional rviz2, mount transform and camera drivers. Every parameter is an argument too.

Nothing here raises an error or shuts the launch down, as either would end a launch file that includes this one.
"""

import math
from dataclasses import fields
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
    TimerAction,
    UnsetLaunchConfiguration,
)
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from dfi_omnistereo_ros.ros.transport import VIEW_FRAME, transport_environment
from dfi_omnistereo_ros.settings import Settings
from launch import LaunchDescription

PACKAGE = "dfi_omnistereo_ros"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
RESTART_SECONDS = 1.0
MOUNT_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
ARGUMENTS = {
    "top": ("top/image_raw", "The top camera's topic; its /compressed form is found too."),
    "bottom": ("bottom/image_raw", "The bottom camera's topic."),
    "namespace": ("", "Namespace of the node and its topics."),
    "params_file": (str(CONFIG / "omnistereo.yaml"), "Parameters; arguments override them."),
    "cameras": ("", "Your camera drivers' launch file, to start them with the transport for large images."),
    "mount": ("", "'x y z roll pitch yaw' of the bottom camera in parent_frame (metres, radians), to publish on TF."),
    "parent_frame": ("base_link", "The frame that mount refers to."),
    "rviz": ("false", "Start rviz2 with a ready layout."),
    "use_sim_time": ("false", "Follow /clock."),
    **{setting.name: ("", setting.metadata["about"]) for setting in fields(Settings)},
}
log = get_logger("omnistereo")


def is_true(text):
    return text.lower() in ("true", "1")


def mount_values(text):
    """Six numbers as text, or None."""
    words = text.replace(",", " ").strip("[] ").split()
    try:
        return words if len(words) == len(MOUNT_AXES) and all(math.isfinite(float(word)) for word in words) else None
    except ValueError:
        return None


def problems(given):
    if given["mount"] and not mount_values(given["mount"]):
        yield f"mount must be six numbers, 'x y z roll pitch yaw', not {given['mount']!r}"
    for name in ("params_file", "cameras"):
        if given[name] and not Path(given[name]).is_file():
            yield f"{name} must be a file, and {given[name]} is not one"


def parameter_value(setting, text):
    """What is not a number, a flag or a list of numbers stays text, which the node refuses by name."""
    try:
        value = None if setting.type is str else yaml.safe_load(text)
    except yaml.YAMLError:
        value = None
    if isinstance(value, list) and value and all(isinstance(number, int | float) for number in value):
        return [float(number) for number in value]
    return value if isinstance(value, int | float) else ParameterValue(text, value_type=str)


def transport():
    return [SetEnvironmentVariable(name, value) for name, value in transport_environment().items()]


def drivers(given):
    """In a scope without our arguments: drivers have a `frame_id`, a `model` or a `namespace` of their own."""
    hidden = [name for name in ARGUMENTS if not (name == "use_sim_time" and is_true(given[name]))]
    include = IncludeLaunchDescription(AnyLaunchDescriptionSource(given["cameras"]))
    return GroupAction([*map(UnsetLaunchConfiguration, hidden), *transport(), include])


def helper(package, executable, **options):
    """A list of one node, or of none if its package is missing."""
    if package not in get_packages_with_prefixes():
        log.warning(f"{package} is not installed, so {executable} is not started")
        return []
    return [Node(package=package, executable=executable, **options)]


def mount_publisher(given):
    values = dict(zip(MOUNT_AXES, mount_values(given["mount"]), strict=True))
    values |= {"frame-id": given["parent_frame"], "child-frame-id": given["frame_id"]}
    arguments = [word for name, value in values.items() for word in (f"--{name}", value)]
    return helper(
        "tf2_ros",
        "static_transform_publisher",
        name="omnistereo_mount",
        namespace=given["namespace"],
        arguments=arguments,
    )


def viewer(given, namespace, clock):
    # Only the first image tells the outputs' frame, so the node hangs a frame with a known name from it.
    arguments = ["-d", str(CONFIG / "omnistereo.rviz"), "-f", f"{namespace}/{VIEW_FRAME}".strip("/")]
    return helper("rviz2", "rviz2", namespace=given["namespace"], arguments=arguments, parameters=[clock])


def after_exit(helpers):
    """A node that was killed, as when memory runs out, starts again. One that refused a parameter does not."""

    def react(event, context):
        if context.is_shutdown:
            return None
        if event.returncode >= 0:
            return [EmitEvent(event=ShutdownProcess(process_matcher=matches_action(node))) for node in helpers]
        again = ExecuteProcess(cmd=event.cmd, env=event.env, name="omnistereo", output="screen", on_exit=react)
        return TimerAction(period=RESTART_SECONDS, actions=[again])

    return react


def full_namespace(context):
    """With what an including file has pushed."""
    own = context.launch_configurations["namespace"]
    pushed = "" if own.startswith("/") else context.launch_configurations.get("ros_namespace", "")
    return "/".join(part for part in f"{pushed}/{own}".split("/") if part)


def actions(context):
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    for name in ("params_file", "cameras"):
        given[name] = given[name] and str(Path(given[name]).expanduser())
    if refusal := "; ".join(problems(given)):
        log.error(f"the node is not started: {refusal}")
        return []
    namespace = full_namespace(context)
    clock = {"use_sim_time": is_true(given["use_sim_time"])}
    helpers = []
    if given["mount"]:  # which must name the camera's frame before an image has
        given["frame_id"] = given["frame_id"] or f"{namespace}/omnistereo".strip("/")
        given["base_frame"] = given["base_frame"] or given["parent_frame"]
        helpers += mount_publisher(given)
    if is_true(given["rviz"]):
        helpers += viewer(given, namespace, clock)
    parameters = {
        setting.name: parameter_value(setting, given[setting.name])
        for setting in fields(Settings)
        if given[setting.name]
    }
    node = Node(
        package=PACKAGE,
        executable="dfi-omnistereo",
        arguments=["node"],
        name="omnistereo",
        namespace=given["namespace"],
        parameters=[given["params_file"] or ARGUMENTS["params_file"][0], parameters | clock],
        remappings=[(f"{camera}/image_raw", given[camera]) for camera in ("top", "bottom")],
        output="screen",
        on_exit=after_exit(helpers),
    )
    # The drivers come first: if their file is faulty, launch gives up without ending what it has started.
    return [*([drivers(given)] if given["cameras"] else []), *helpers, node]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    # The group keeps our arguments from an including file. Drivers that it starts afterwards do get the transport.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=actions)]), *transport()])
