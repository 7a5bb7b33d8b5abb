BIN := .venv/bin
# The GPU check installs nothing, so it also runs in a vendor's container without a network.
CHECK_PYTHON := $(or $(PYTHON),$(wildcard $(BIN)/python),python3)
# Where pyenv lacks the version in .python-version, its python3 runs only outside the checkout.
INSTALL := python3 -c '' 2>/dev/null || cd ..; python3 "$(CURDIR)/scripts/install.py"

.PHONY: demo test lint soak gpu-check setup setup-test
demo: setup
	$(BIN)/python -m dfi_omnistereo_ros demo

test: setup-test
	$(BIN)/python -m pytest

lint: setup-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

soak: setup
	$(BIN)/python test/soak.py

gpu-check:
	$(CHECK_PYTHON) -m pytest --noconftest -s test/backends/gpu
	$(CHECK_PYTHON) -m dfi_omnistereo_ros benchmark --device cuda --interfaces match python --widths 1920 --frames 10 \
		--random-weights --models lite small helvipad

setup:
	@$(INSTALL) demo

setup-test:
	@$(INSTALL) test
