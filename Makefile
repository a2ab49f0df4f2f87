# Each target first installs what it lacks, through scripts/setup.
PRESET ?= release
JOBS ?= $(shell nproc)
BUILD := build/$(PRESET)

export PATH := $(CURDIR)/.tools/bin:$(PATH)
export DOTNET_CLI_TELEMETRY_OPTOUT := 1
export DOTNET_NOLOGO := 1

.PHONY: build demo sample test lint bench package clean
.NOTPARALLEL:

build:
	@scripts/setup build dotnet
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)
	@cmake --build --preset $(PRESET) --parallel $(JOBS)

sample:
	@scripts/setup dotnet
	@dotnet build samples/Swarm --configuration Release --artifacts-path build/sample --output build/demo \
		--disable-build-servers --verbosity quiet

demo: build sample
	$(BUILD)/unheap scan build/demo/Swarm.dll --top 5
	$(BUILD)/unheap optimize build/demo --output build/demo-optimized
	dotnet build/demo/Swarm.dll
	dotnet build/demo-optimized/Swarm.dll

test: build
	@scripts/setup test
	@cmake --build --preset $(PRESET) --parallel $(JOBS) --target tests
	@ctest --preset $(PRESET) --parallel $(JOBS)

lint:
	@scripts/setup build lint
	scripts/lint
	shellcheck .ci/run bench/run packaging/make-packages $$(grep -rlI '^#!/usr/bin/env bash' scripts)
	ruff check --no-cache $$(git ls-files '*.py')
	mypy --strict --cache-dir build/mypy $$(git ls-files '*.py')

bench: build sample
	@scripts/setup bench
	@bench/run "$(ONLY)"

package: build
	rm -rf dist
	packaging/make-packages $(BUILD) dist

clean:
	rm -rf build dist
