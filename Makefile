# Each target sets up the virtual environment that it needs. Only Python and make are required.
PYTHON ?= python3
# The release that the tests are run against. The package itself accepts a range.
TORCH ?= torch==2.13.0

DEMO := .venv-demo/bin
DEV := .venv-dev/bin
FLOORS := .venv-floors/bin
PYTEST := pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-floors docs benchmark clean

demo: $(DEMO)/installed
	$(DEMO)/xytopo-gan simulate -o build/demo/simulated.npz --force \
		--size 16 --temperature 0.1 --pair 3 3 -n 1000 --seed 1
	$(DEMO)/xytopo compare build/demo/simulated.npz xytopo_gan/data/demo.npz \
		-o build/demo/report.html

test: $(DEV)/installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports
	OMP_NUM_THREADS=1 $(DEV)/$(PYTEST)

# The tests with the oldest release of each library that pyproject.toml accepts, but for $(TORCH).
test-floors: $(FLOORS)/installed
	OMP_NUM_THREADS=1 $(FLOORS)/$(PYTEST)

docs: $(DEV)/installed
	OMP_NUM_THREADS=1 PATH="$(CURDIR)/$(DEV):$$PATH" sphinx-build --fail-on-warning docs docs/_build/html
	@echo "The manual is at docs/_build/html/index.html"

benchmark: $(DEV)/installed
	$(DEV)/python -m benchmarks

clean:
	rm -rf .venv-demo .venv-dev .venv-floors build docs/_build

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	$(DEMO)/pip install --quiet --editable .
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	$(DEV)/pip install --quiet --editable ".[dev,docs]" "$(TORCH)"
	touch $@

$(FLOORS)/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-floors
	grep -oE '"[][a-z0-9-]+>=[0-9.]+"' pyproject.toml | grep -vE 'torch|hatchling' \
		| sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-floors/floors.txt
	$(FLOORS)/pip install --quiet --constraint .venv-floors/floors.txt --editable ".[dev]" "$(TORCH)"
	touch $@
