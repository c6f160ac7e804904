"""Real builds and installs, each from a copy of the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from places import ROOT

import agent
from agent.base.version import VERSION

PACKAGES = ("agent", "drivers", "models")
MARKER = "# driftd: compile"
SHIPPED = {
    f"agent/shipped/{name}"
    for name in ("config/driftd.toml", "systemd/driftd.service", "systemd/driftd@.service")
}


def run(*command, cwd, check=True, **variables):
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "DRIFTD_COMPILE")}
    result = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def sources(tree):
    return {str(path.relative_to(tree)) for package in PACKAGES for path in (tree / package).rglob("*.py")}


def hot_sources(tree):
    return {name for name in sources(tree) if (tree / name).read_text().startswith(MARKER + "\n")}


def build(tree, kind, *options, **variables):
    shutil.rmtree(tree / "dist", ignore_errors=True)
    run(sys.executable, "-m", "build", kind, *options, cwd=tree, **variables)
    [product] = (tree / "dist").iterdir()
    return product


def quick_wheel(tree, **variables):
    """Build with the setuptools at hand, which needs no network."""
    return build(tree, "--wheel", "--no-isolation", "--skip-dependency-check", **variables)


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def install(folder, *arguments, **variables):
    """Install into a new virtual environment, and return its bin folder."""
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run("venv/bin/pip", "install", "--no-cache-dir", *arguments, cwd=folder, **variables)
    return folder / "venv/bin"


def assert_runs(programs, expected_build):
    version = run(programs / "driftd", "--version", cwd=programs).stdout
    assert VERSION in version
    assert expected_build in version
    assert run(programs / "driftd", "demo", "--json", cwd=programs).stdout.startswith("{")
    assert_sets_up_the_service(programs)


def assert_sets_up_the_service(programs, **variables):
    root = programs.parent / "root"
    run(programs / "driftd", "install", "--root", root, cwd=programs, **variables)
    assert f"ExecStart={programs}/driftd run" in (root / "etc/systemd/system/driftd.service").read_text()
    assert (root / "etc/driftd/driftd.toml").read_text() == (ROOT / "config/driftd.toml").read_text()


@pytest.fixture
def tree(tmp_path):
    generated = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "venv")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=generated)


@pytest.mark.skipif("PYTHONPATH" in os.environ, reason="PYTHONPATH chooses the code under test")
def test_the_code_under_test_is_a_current_install():
    assert ROOT not in [Path(entry).resolve() for entry in sys.path]
    installed = Path(agent.__file__).parents[1]
    assert sources(installed) == sources(ROOT)
    assert [n for n in sources(ROOT) if (installed / n).read_bytes() != (ROOT / n).read_bytes()] == []


def test_every_compile_marker_is_on_a_first_line():
    marked = {name for name in sources(ROOT) if MARKER in (ROOT / name).read_text().splitlines()}
    assert marked == hot_sources(ROOT)
    assert "drivers/reading.py" in marked  # `driftd --version` looks at this one


def test_interpreted_wheel_holds_exactly_the_sources_and_runs(tree, tmp_path):
    for stale in ("build/lib/agent/deleted.py", "build/lib/drivers/reading.so", "drivers/reading.so"):
        (tree / stale).parent.mkdir(parents=True, exist_ok=True)
        (tree / stale).touch()
    wheel = quick_wheel(tree, DRIFTD_COMPILE="0")
    assert wheel.name == f"driftd-{VERSION}-py3-none-any.whl"
    assert contents(wheel) == sources(tree) | SHIPPED

    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-t", site, wheel, cwd=tmp_path)
    version = run(site / "bin/driftd", "--version", cwd=tmp_path, PYTHONPATH=str(site)).stdout
    assert VERSION in version
    assert "interpreted" in version
    assert_sets_up_the_service(site / "bin", PYTHONPATH=str(site))


def test_without_a_compiler_the_wheel_is_interpreted(tree):
    assert contents(quick_wheel(tree, CC="no-such-compiler")) == sources(tree) | SHIPPED


def test_an_in_place_build_leaves_nothing_to_shadow_an_edit(tree):
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=tree)
    assert list(tree.rglob("*.so")) == []


@pytest.mark.slow
def test_compiled_wheel_runs_and_leaves_no_trace_in_the_next_build(tree, tmp_path):
    wheel = build(tree, "--wheel")
    compiled = {name.partition(".")[0] + ".py" for name in contents(wheel) if name.endswith(".so")}
    assert compiled == hot_sources(tree) | {"driftd__mypyc.py"}
    assert list(tree.rglob("*.so")) == []
    assert_runs(install(tmp_path, wheel), "compiled")

    (tree / "agent/cli.py").unlink()
    assert contents(quick_wheel(tree, DRIFTD_COMPILE="0")) == sources(tree) | SHIPPED


@pytest.mark.slow
def test_sdist_installs_compiled(tree, tmp_path):
    sdist = shutil.move(build(tree, "--sdist"), tmp_path)
    shutil.rmtree(tree)
    assert_runs(install(tmp_path, sdist), "compiled")


@pytest.mark.slow
def test_git_url_installs_compiled(tree, tmp_path):
    run("git", "init", cwd=tree)
    run("git", "add", ".", cwd=tree)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=tree)
    programs = install(tmp_path, f"git+{tree.as_uri()}")
    shutil.rmtree(tree)
    assert_runs(programs, "compiled")


@pytest.mark.slow
def test_editable_install_follows_an_edit(tree, tmp_path):
    programs = install(tmp_path, "--editable", tree)
    with (tree / "drivers/reading.py").open("a") as source:
        source.write("EDITED = True\n")
    run(programs / "python", "-c", "from drivers.reading import EDITED", cwd=tmp_path)
    assert_runs(programs, "interpreted")


@pytest.mark.slow
def test_a_build_that_starts_and_fails_is_an_error(tree):
    result = run(sys.executable, "-m", "build", "--wheel", cwd=tree, check=False, CC="false")
    assert result.returncode != 0
    assert "building 'driftd__mypyc' extension" in result.stdout
    assert list(tree.rglob("*.whl")) == []


@pytest.mark.slow
def test_a_build_in_which_the_leak_is_not_found_is_an_error(tree):
    for name in hot_sources(tree) - {"drivers/reading.py"}:  # which has no vec
        (tree / name).write_text((tree / name).read_text().removeprefix(MARKER))
    result = run(sys.executable, "-m", "build", "--wheel", cwd=tree, check=False)
    assert result.returncode != 0
    assert "matched nothing" in result.stdout + result.stderr
    assert list(tree.rglob("*.whl")) == []
