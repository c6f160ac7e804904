# make demo       install into a virtual environment and run the demo
# make test       test the installed package; ARGS="-k serial" goes to pytest
# make test-slow  the tests that take minutes
# make test-platforms  under real systemd, and on ARM under qemu; needs root
# make wheel-aarch64   cross-build the compiled wheel for a 64-bit Pi, and try it under qemu
# make lint       ruff and mypy
# make bench      every speed and memory table in docs/, beside peers; ARGS="--help" lists the options
# make bench-NAME one benchmark, by the name of its file
#
# With DRIFTD_COMPILE=0, each of these uses an interpreted install in an environment of its own.

PYTHON ?= python3
VENV ?= $(if $(filter 0,$(DRIFTD_COMPILE)),.venv-interpreted,.venv)
BIN := $(abspath $(VENV))/bin
PIP := "$(BIN)/python" -m pip --disable-pip-version-check install --quiet
PYTEST := "$(BIN)/pytest" -n 2 --dist worksteal
CROSS_PIP := build/cross/bin/python -m pip --disable-pip-version-check --quiet

# Debian keeps mosquitto in /usr/sbin. A PYTHONPATH could put the checkout ahead of the install.
export PATH := $(BIN):$(PATH):/usr/sbin
unexport PYTHONPATH

.PHONY: demo install test test-slow test-platforms wheel-aarch64 lint bench test-tools clean FORCE
.DELETE_ON_ERROR:

demo: install
	"$(BIN)/driftd" demo

install: $(VENV)/installed

test: test-tools install $(VENV)/test.extra
	$(PYTEST) $(ARGS)

test-slow: test-tools install $(VENV)/test.extra
	@scripts/require git:git faketime:faketime
	$(PYTEST) -m slow $(ARGS)

test-platforms: install $(VENV)/test.extra build/debian/made build/arm64/made build/armhf/made
	@scripts/require systemd-nspawn:systemd-container nsenter:util-linux pgrep:procps
	rm -f build/wheels/*.whl
	DRIFTD_COMPILE=0 $(CROSS_PIP) wheel -w build/wheels .
	$(PYTEST) -m platforms tests/platforms $(ARGS)

wheel-aarch64: $(VENV)/test.extra build/arm64/made
	rm -f dist/driftd-*_aarch64.whl
	DRIFTD_COMPILE=1 build/arm64/cross $(CROSS_PIP) wheel --no-deps --no-build-isolation -w dist .
	$(PYTEST) -m wheel tests/platforms/test_arm.py $(ARGS)
	@ls dist/driftd-*_aarch64.whl

lint: $(VENV)/lint.extra
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: bench-all

bench-%: install $(VENV)/bench.extra $(VENV)/lint.extra
	@scripts/require mosquitto:mosquitto
	"$(BIN)/python" benchmarks/$*.py $(ARGS)

test-tools:
	@scripts/require mosquitto:mosquitto openssl:openssl systemd-analyze:systemd /bin/kill:procps

clean:
	rm -rf .venv .venv-interpreted build dist driftd.egg-info

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "driftd needs Python 3.11 or later")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/require :python3-venv
	$(PYTHON) -m venv $(VENV)
	@touch $@

# Checksums rather than dates, so that a deleted module also causes a reinstall.
$(VENV)/sources: $(VENV)/created FORCE
	@{ find agent drivers models config systemd pyproject.toml setup.py -type f ! -name '*.pyc' -exec cksum {} + | sort; \
	   echo "$(DRIFTD_COMPILE)"; } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(VENV)/installed: $(VENV)/sources
	@echo "Installing driftd into $(VENV). Compiling takes a few minutes; DRIFTD_COMPILE=0 skips it."
	$(PIP) .
	@"$(BIN)/driftd" --version
	@touch $@

# Asking pip for ".[test]" would compile driftd again, so it is given the requirements themselves.
$(VENV)/%.extra: pyproject.toml $(VENV)/created
	@"$(BIN)/python" -c 'import tomllib; p = tomllib.load(open("$<", "rb"))["project"]; \
	print(*p["dependencies"], *p["optional-dependencies"]["$*"], sep="\n")' > $@
	$(PIP) -r $@

build/debian/made: scripts/debian-root
	@[ "$$(id -u)" -eq 0 ] || { echo "Booting systemd needs root." >&2; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D)
	scripts/debian-root $(@D)
	@touch $@

# mypyc writes C for the Python that runs it, so cross-builds use Debian 12's, whatever PYTHON is.
build/cross/made: pyproject.toml
	@/usr/bin/python3.11 -c 'import ensurepip' 2>/dev/null || scripts/require :python3.11-venv
	/usr/bin/python3.11 -m venv $(@D)
	@$(@D)/bin/python -c 'import tomllib; p = tomllib.load(open("$<", "rb")); \
	print(*p["build-system"]["requires"], sep="\n", file=open("$(@D)/build.txt", "w")); \
	print(*p["project"]["dependencies"], "pytest", "fastjsonschema", sep="\n", file=open("$(@D)/run.txt", "w"))'
	$(CROSS_PIP) install -r $(@D)/build.txt
	@touch $@

build/arm64/made: scripts/arm-root build/cross/made
	rm -rf $(@D)
	scripts/arm-root arm64 $(@D)
	$(CROSS_PIP) install --target $(@D)/site --only-binary :all: -r build/cross/run.txt \
	    --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64
	@touch $@

# Neither librt nor numpy has a wheel for ARMv7. The first is built here; the second is Debian's.
build/armhf/made: scripts/arm-root build/cross/made
	rm -rf $(@D)
	scripts/arm-root armhf $(@D)
	$(@D)/cross $(CROSS_PIP) wheel --no-deps --no-build-isolation --no-cache-dir --no-binary librt \
	    -w $(@D)/wheels "$$(grep ^librt build/cross/run.txt)"
	grep -v ^numpy build/cross/run.txt > $(@D)/run.txt
	$(CROSS_PIP) install --target $(@D)/site --only-binary :all: -r $(@D)/run.txt \
	    --platform linux_armv7l --find-links $(@D)/wheels
	@touch $@
