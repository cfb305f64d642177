# `make demo` and `make test` work on a fresh clone, with the Python that .python-version names.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SAMPLE = $(shell $(BIN)/python -c 'import importlib.util as u; print(u.find_spec("sklearn").submodule_search_locations[0])')/datasets/images/china.jpg
PHOTO ?= $(SAMPLE)

.PHONY: demo test lint docs check-wheel

demo: .venv/installed
	$(BIN)/geoclue predict "$(PHOTO)"

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/installed
	$(BIN)/python docs/write_cli_reference.py

# Puts the wheel in place of the editable install, and predicts from outside the checkout.
check-wheel: .venv/installed
	rm -rf build dist .venv/installed
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -m zipfile --list dist/*.whl | grep -c dist-info/licenses/ | grep -qx 9
	test "$$(wc -c < "$$(ls dist/*.whl)")" -lt 70000000
	$(BIN)/python -m pip install --quiet --no-deps --force-reinstall dist/*.whl
	cd "$$(mktemp -d)" && export GEOCLUE_HOME="$$PWD" && \
	  "$(CURDIR)/$(BIN)/python" -c 'import geoclue; assert "site-packages" in geoclue.__file__' && \
	  "$(CURDIR)/$(BIN)/geoclue" predict "$(SAMPLE)" --report report.html > answer.txt && \
	  grep -q "China.*8 times in 10" answer.txt && grep -q siglip2-large answer.txt && \
	  grep -q model-written report.html
	rm -rf build dist

.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
