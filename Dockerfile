# ROS 2 Jazzy with a CUDA build of PyTorch. This file has never been built by the project.
#   docker build -t omnistereo .
#   docker run --gpus all --network host --ipc host omnistereo \
#       ros2 launch dfi_omnistereo_ros omnistereo.launch.py baseline:=0.2
FROM ros:jazzy-ros-base

RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/*
COPY . /workspace/src/dfi_omnistereo_ros
WORKDIR /workspace

# PyTorch's wheel brings the CUDA libraries; the host supplies the driver.
RUN . /opt/ros/jazzy/setup.sh && make -C src/dfi_omnistereo_ros setup && colcon build
ENV PATH=/workspace/src/dfi_omnistereo_ros/.venv/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["bash", "-c", "source /workspace/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "dfi_omnistereo_ros", "demo.launch.py", "rviz:=false"]
