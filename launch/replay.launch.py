"""The node on a recording, in simulated time. Takes the arguments of omnistereo.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription


def generate_launch_description():
    play = ["ros2", "bag", "play", LaunchConfiguration("bag"), "--clock", "--rate", LaunchConfiguration("rate")]
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The recording."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Playback speed."),
            DeclareLaunchArgument("rviz", default_value="true"),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("omnistereo.launch.py")), launch_arguments=[("use_sim_time", "true")]
            ),
            ExecuteProcess(cmd=[*play, "--delay", "5"], output="screen"),  # the node needs a few seconds to start
        ]
    )
