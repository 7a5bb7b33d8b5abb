PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint soak setup
demo: .venv/ready-demo
	$(BIN)/python -m dfi_omnistereo_ros demo

test: .venv/ready-test
	$(BIN)/python -m pytest

lint: .venv/ready-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: .venv/ready-demo
	$(BIN)/python test/soak.py

setup: .venv/ready-demo

# A sourced ROS distribution keeps its own rclpy, which needs the system's packages. Otherwise wheels stand in for it.
.venv/ready-demo: setup.py constraints.txt
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) .venv
	touch .venv/COLCON_IGNORE
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --upgrade pip
	$(PIP) --editable '.[scenes,foundation]'
ifndef ROS_DISTRO
	$(PIP) --editable '.[ros-wheels]' || echo "rclpy cannot be installed on this platform."
endif
	touch $@

.venv/ready-test: .venv/ready-demo
	$(PIP) --editable '.[all,test]' ruff mypy types-PyYAML types-requests
	touch $@
