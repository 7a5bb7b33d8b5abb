PYTHON ?= python3
BIN := .venv/bin
# A distribution's compiled modules need NumPy 1, and the newest libraries need Python 3.11.
OLD_NUMPY := $(shell $(PYTHON) -c 'import sys; print("yes" * (sys.version_info < (3, 11 + 2 * bool("$(ROS_DISTRO)"))))')
PINS := constraints/common.txt constraints/numpy$(if $(OLD_NUMPY),1,2).txt
PIP := $(BIN)/python -m pip install --quiet $(addprefix --constraint ,$(PINS))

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
.venv/ready-demo: setup.py $(PINS)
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
