"""A SLAM system on the node's outputs, with the TF chain map → odom → base_link → camera.

Given `rig` or `baseline`, it starts the node too, and takes the arguments of omnistereo.launch.py.
"""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("dfi_omnistereo_ros"), "config")
ODOM = "odom"
BASE = "base_link"
USUAL_ODOMETRY = {"kiss_icp": "icp", "rtabmap": "icp", "slam_toolbox": "camera"}
log = get_logger("mapping")


def on_cloud(given, package, executable, topic, config, **parameters):
    parameters["use_sim_time"] = given["use_sim_time"] == "true"
    return Node(
        package=package,
        executable=executable,
        parameters=[str(CONFIG / config), parameters],
        remappings=[(topic, given["points"])],
        output="screen",
    )


def kiss_icp(given):
    """Where another source publishes odom → base_link, its own frame hangs below base_link, which has one parent."""
    beside = given["odometry"] != "icp"
    frames = {
        "base_frame": BASE,
        "lidar_odom_frame": "odom_lidar" if beside else ODOM,
        "publish_odom_tf": True,
        "invert_odom_tf": beside,
    }
    return on_cloud(given, "kiss_icp", "kiss_icp_node", "pointcloud_topic", "kiss_icp.yaml", **frames)


def rtabmap_odometry(given):
    return on_cloud(given, "rtabmap_odom", "icp_odometry", "scan_cloud", "rtabmap.yaml")


def rtabmap_slam(given):
    from_tf = {} if given["odometry"] == "icp" else {"odom_frame_id": ODOM}
    return on_cloud(given, "rtabmap_slam", "rtabmap", "scan_cloud", "rtabmap.yaml", **from_tf)


def slam_toolbox(given):
    """A lifecycle node, which its own launch file brings up."""
    theirs = Path(get_package_share_directory("slam_toolbox"), "launch", "online_async_launch.py")
    arguments = {"slam_params_file": str(CONFIG / "slam_toolbox.yaml"), "use_sim_time": given["use_sim_time"]}
    return IncludeLaunchDescription(str(theirs), launch_arguments=arguments.items())


def programs(slam, odometry):
    """Each package that is needed, and the function that starts it."""
    icp = odometry == "icp"
    if slam == "rtabmap":
        return ({"rtabmap_odom": rtabmap_odometry} if icp else {}) | {"rtabmap_slam": rtabmap_slam}
    if slam == "slam_toolbox":
        return ({"kiss_icp": kiss_icp} if icp else {}) | {"slam_toolbox": slam_toolbox}
    return {"kiss_icp": kiss_icp}


def node(given):
    arguments = {"publish_tf": str(given["odometry"] == "camera"), "odom_frame": ODOM, "base_frame": BASE}
    if not given.get("mount") and not given.get("frame_id"):  # a camera alone, as in the hand
        arguments["mount"] = "0 0 0 0 0 0"
    ours = str(Path(__file__).with_name("omnistereo.launch.py"))
    return GroupAction([IncludeLaunchDescription(ours, launch_arguments=arguments.items())])


def actions(context):
    given = dict(context.launch_configurations)
    given["use_sim_time"] = given["use_sim_time"].lower()
    if given["odometry"] == "auto":
        given["odometry"] = USUAL_ODOMETRY[given["slam"]]
    needed = programs(given["slam"], given["odometry"])
    if missing := sorted(needed.keys() - get_packages_with_prefixes().keys()):
        log.error(f"nothing is started: install the ROS package {' and '.join(missing)}")
        return []
    started = [start(given) for start in needed.values()]
    if given["rig"] or given["baseline"]:
        return [node(given), *started]
    if given["odometry"] == "camera":
        log.info(f"{ODOM} → {BASE} must be on TF: from your robot, or from the running node with publish_tf:=true")
    return started


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("slam", default_value="kiss_icp", choices=list(USUAL_ODOMETRY)),
            DeclareLaunchArgument(
                "odometry",
                default_value="auto",
                choices=["auto", "camera", "icp", "robot"],
                description="Who publishes odom → base_link: the node, ICP on the cloud, or your robot.",
            ),
            DeclareLaunchArgument("points", default_value="/omnistereo/points"),
            DeclareLaunchArgument("rig", default_value="", description="A rig file, to start the node too."),
            DeclareLaunchArgument("baseline", default_value="", description="Metres, to start the node too."),
            DeclareLaunchArgument("use_sim_time", default_value="false"),
            OpaqueFunction(function=actions),
        ]
    )
