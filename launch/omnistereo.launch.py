"""The node, with optional rviz2, mount transform and camera drivers. Every parameter is an argument too."""

from dataclasses import fields
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from dfi_omnistereo_ros.ros.transport import transport_environment
from dfi_omnistereo_ros.settings import Settings
from launch import LaunchDescription

PACKAGE = "dfi_omnistereo_ros"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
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


def nodes(context):
    given = context.launch_configurations
    namespace, clock = given["namespace"], {"use_sim_time": given["use_sim_time"].lower() == "true"}
    rviz = given["rviz"].lower() == "true"
    # rviz2 and TF must know the frame's name before the first image has told it.
    frame = given["frame_id"] or (f"{namespace}/omnistereo".strip("/") if rviz or given["mount"] else "")
    parameters = {
        setting.name: ParameterValue(text, value_type=str) if setting.type is str else yaml.safe_load(text)
        for setting in fields(Settings)
        if (text := frame if setting.name == "frame_id" else given[setting.name])
    }
    yield Node(
        package=PACKAGE,
        executable="dfi-omnistereo",
        arguments=["node"],
        name="omnistereo",
        namespace=namespace,
        parameters=[given["params_file"], parameters | clock],
        remappings=[(f"{camera}/image_raw", given[camera]) for camera in ("top", "bottom")],
        output="screen",
        # A node that was killed, as when memory runs out, starts again. One that refused a parameter does not.
        respawn=True,
        respawn_delay=1.0,
        on_exit=lambda event, _: None if event.returncode < 0 else Shutdown(),
    )
    if given["mount"]:
        values = given["mount"].replace(",", " ").strip("[]").split()
        if len(values) != 6:
            raise ValueError(f"mount must be six numbers, 'x y z roll pitch yaw', not {given['mount']!r}")
        names = ("x", "y", "z", "roll", "pitch", "yaw", "frame-id", "child-frame-id")
        options = [
            word
            for name, value in zip(names, [*values, given["parent_frame"], frame], strict=True)
            for word in (f"--{name}", value)
        ]
        yield Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            name="omnistereo_mount",
            namespace=namespace,
            arguments=options,
        )
    if rviz:
        options = ["-d", str(CONFIG / "omnistereo.rviz"), "-f", frame]
        yield Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=options, parameters=[clock])
    if given["cameras"]:
        yield IncludeLaunchDescription(AnyLaunchDescriptionSource(given["cameras"]))


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=about)
                for name, (default, about) in ARGUMENTS.items()
            ),
            *(SetEnvironmentVariable(name, value) for name, value in transport_environment().items()),
            OpaqueFunction(function=lambda context: list(nodes(context))),
        ]
    )
