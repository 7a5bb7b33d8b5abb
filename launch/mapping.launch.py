"""A SLAM system on the running node's outputs, with settings that suit a stereo cloud."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("dfi_omnistereo_ros"), "config")


def nodes(context):
    given = context.launch_configurations
    config, clock = str(CONFIG / f"{given['slam']}.yaml"), given["use_sim_time"].lower()
    if given["slam"] == "slam_toolbox":  # a lifecycle node, which its own launch file brings up
        theirs = Path(get_package_share_directory("slam_toolbox"), "launch", "online_async_launch.py")
        return [
            IncludeLaunchDescription(
                str(theirs), launch_arguments=[("slam_params_file", config), ("use_sim_time", clock)]
            )
        ]
    programs = {
        "kiss_icp": [("kiss_icp", "kiss_icp_node", "pointcloud_topic")],
        "rtabmap": [("rtabmap_odom", "icp_odometry", "scan_cloud"), ("rtabmap_slam", "rtabmap", "scan_cloud")],
    }
    parameters = [config, {"use_sim_time": clock == "true"}]
    return [
        Node(
            package=package,
            executable=name,
            parameters=parameters,
            remappings=[(topic, given["points"])],
            output="screen",
        )
        for package, name, topic in programs[given["slam"]]
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("slam", default_value="kiss_icp", choices=["kiss_icp", "rtabmap", "slam_toolbox"]),
            DeclareLaunchArgument("points", default_value="/omnistereo/points"),
            DeclareLaunchArgument("use_sim_time", default_value="false"),
            OpaqueFunction(function=nodes),
        ]
    )
