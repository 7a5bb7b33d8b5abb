"""The node on a rendered walk, with no hardware. Takes the arguments of omnistereo.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="true"),
            DeclareLaunchArgument("namespace", default_value=""),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("omnistereo.launch.py")), launch_arguments=[("baseline", "0.2")]
            ),
            Node(
                package="dfi_omnistereo_ros",
                executable="dfi-omnistereo",
                arguments=["demo", "--cameras-only"],
                namespace=LaunchConfiguration("namespace"),
                output="screen",
            ),
        ]
    )
