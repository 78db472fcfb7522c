# Everything runs from a private conda environment in .env/, made on first use.
ENV := $(CURDIR)/.env
BIN := $(ENV)/bin
export PATH := $(BIN):$(PATH)

# The TPC-H scale factor of `make bench`, and further flags for it (see BENCH_FLAGS=--help).
SCALE ?= 1
BENCH_FLAGS ?=

# Where `make install` makes its environment, and optionally another PostgreSQL to install into.
PREFIX ?=
PG_CONFIG ?=
export PREFIX PG_CONFIG

THREADED_TESTS = $(patsubst %,tests/test_%.py,analytic_queries cache compaction damaged_files \
  engine_shares parquet_files pushdown resource_limits text_in_engine tpch)

# For `make fuzz`. The flags are libFuzzer's.
FUZZ_MINUTES ?= 10
FUZZ_FLAGS ?=
FUZZ_TARGETS = fuzz-extension fuzz-command

CXX_FILES = $(shell find src cli tests -name '*.cpp' -o -name '*.h')
SHELL_FILES = .ci/run $(wildcard scripts/*.sh)

.PHONY: install package test-install notices
.PHONY: test-cluster demo-cluster test-upgrade test-asan test-tsan soak soak-queries
.PHONY: fuzz fuzzers $(FUZZ_TARGETS)
.PHONY: build test lint format demo demo-stop bench clean

build: build/build.ninja
	$(BIN)/cmake --build build
	$(BIN)/cmake --install build

# One process more than CI has cores, since many tests wait for a server.
test: build .env-pyiceberg/.synced
	build/unit_tests --gtest_brief=1
	build/tests/fuzz/fuzz_seeded
	$(BIN)/python -m pytest --numprocesses=3

# The tests of published tables again, read by Trino, and TPC-H. See docs/iceberg.md.
test-cluster: build .env-pyiceberg/.synced .env-trino/.synced
	TARN_TEST_READER=trino $(BIN)/python -m pytest tests/iceberg

# Stores data with the commit FROM, and upgrades to the working tree. See docs/backups.md.
test-upgrade: build .env-pyiceberg/.synced
	scripts/build-commit.sh "$(FROM)" $(ENV) build/upgrade
	$(BIN)/python -m pytest tests/upgrade/check_upgrade.py

# The tests under ASan and UBSan, and those of the engine's threads under TSan. TESTS chooses others.
test-asan: build .env-pyiceberg/.synced
	scripts/test-sanitized.sh address $(ENV) $(TESTS)

test-tsan: build
	scripts/test-sanitized.sh thread $(ENV) $(or $(TESTS),$(THREADED_TESTS))

# Injects faults for 10 minutes, runs concurrent histories for 30, and compares 100,000 random
# queries. Flags for the first two leave out the third. See docs/reliability.md.
soak: build .env-pyiceberg/.synced $(if $(SOAK_FLAGS),,soak-queries)
	$(BIN)/python -m tests.soak $(SOAK_FLAGS)

soak-queries: build
	$(BIN)/python -m tests.soak.queries $(QUERY_FLAGS)

# Runs each libFuzzer target for FUZZ_MINUTES of CPU; -j2 runs both at once. See docs/reliability.md.
fuzz: $(FUZZ_TARGETS)

$(FUZZ_TARGETS): fuzz-%: fuzzers
	scripts/fuzz.sh $* $$((60 * $(FUZZ_MINUTES))) $(FUZZ_FLAGS)

fuzzers: build/build.ninja .env-fuzz/.synced
	scripts/build-fuzzers.sh

lint: build/build.ninja
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/shellcheck $(SHELL_FILES)
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/cmake --build build --target build.ninja web
	$(BIN)/npm --prefix web --silent run lint
	$(BIN)/python -m tools.clang_tidy build

format: build/build.ninja
	$(BIN)/ruff check --select=I --fix
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CXX_FILES)
	$(BIN)/cmake --build build --target web
	$(BIN)/npm --prefix web --silent run format

# These two need no .env/. See docs/install.md.
install:
	scripts/install.sh "$$PREFIX" "$$PG_CONFIG"

package:
	scripts/package.sh

# Builds the last commit three times, and so is no part of `make test`.
test-install: .env/.synced
	$(BIN)/python -m pytest tests/install/check_installations.py

notices: build/build.ninja
	$(BIN)/cmake --build build --target web
	$(BIN)/python -m tools.notices

demo: build
	@$(BIN)/python -m demo

demo-cluster: build .env-trino/.synced
	@$(BIN)/python -m demo.cluster

demo-stop: .env/.synced
	@$(BIN)/python -m demo --stop

bench: build
	@$(BIN)/python -m bench --scale=$(SCALE) $(BENCH_FLAGS)

# Keeps .env/. The demo's server is stopped first, or it would outlive its files.
clean:
	@if [ -d .demo ]; then $(BIN)/python -m demo --stop; fi
	rm -rf build web/node_modules .demo .bench .mypy_cache .pytest_cache .ruff_cache

.env/.synced: environment.yml
	scripts/sync-env.sh environment.yml $(ENV)
	@touch $@

.env-%/.synced: environments/%.yml
	scripts/sync-env.sh $< $(CURDIR)/$(@D)
	@touch $@

build/build.ninja: .env/.synced
	$(BIN)/cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH=$(ENV) \
	  -DCMAKE_CXX_COMPILER=$(BIN)/x86_64-conda-linux-gnu-c++
	@touch $@
