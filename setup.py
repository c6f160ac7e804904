"""Compiles the hot modules with mypyc. Everything else about the package is in pyproject.toml."""

import gc
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from setuptools import setup
from setuptools.command.build_py import build_py

PACKAGES = ("agent", "drivers", "models")
MARKER = b"# driftd: compile"
# No hot path gains from their types, and the stubs that they pull in cost the build memory.
UNREAD_STUBS = ("gzip", "importlib.*", "logging", "os", "random", "subprocess", "threading")
SHIPPED = ("config/driftd.toml", "systemd/driftd.service", "systemd/driftd@.service")


class BuildWithShippedFiles(build_py):
    """Puts what `driftd install` writes inside the package."""

    def run(self) -> None:
        super().run()
        for name in SHIPPED:
            copy = Path(self.build_lib, "agent/shipped", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(name, copy)


def hot_modules() -> list[str]:
    sources = sorted(path for package in PACKAGES for path in Path(package).rglob("*.py"))
    return [str(path) for path in sources if path.read_bytes().splitlines()[:1] == [MARKER]]


def reason_not_to_compile() -> str | None:
    if os.environ.get("DRIFTD_COMPILE") == "0":
        return "DRIFTD_COMPILE=0 is set"
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    if shutil.which(compiler) is None:
        return f"there is no C compiler ({compiler})"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "there is no Python.h (Debian has it in python3-dev)"
    return None


def mend_vec_leak(build_dir: Path) -> None:
    """mypyc 2.5.0 takes a reference to each vec that Python passes in or assigns, and never gives it back.

    Every restored model would then leak its arrays. The caller's box keeps the vec alive, so the extra
    reference can go at once. Doing this to a mypyc without the bug would crash, hence its exact pin.
    """
    borrowed = r"\b(arg_\w+|tmp) = Vec(Float|I64)Api\.unbox\((?:obj_\w+|value)\);"
    places = 0
    for source in build_dir.rglob("__native*.c"):
        mended, count = re.subn(
            borrowed, lambda m: f"{m[0]} VEC_{m[2].upper()}_DECREF({m[1]});", source.read_text()
        )
        source.write_text(mended)
        places += count
    if not places:
        raise SystemExit(
            "the mend of mypyc's vec leak matched nothing, so this build could leak memory; "
            "use the mypy that pyproject.toml pins, or set DRIFTD_COMPILE=0"
        )


def collect_garbage_often() -> None:
    """mypy tunes the collector for speed as it starts, which costs a small Pi 7 MB. This tunes it back."""
    gc.callbacks.append(lambda *_: gc.set_threshold(20_000, 2, 2))


def extensions(build_dir: str) -> list[Any]:
    # Only a wheel is compiled. An editable install or an in-place build would leave extension
    # modules in the checkout, and Python prefers those to the edited source beside them.
    if "bdist_wheel" not in sys.argv:
        return []
    if reason := reason_not_to_compile():
        print(f"driftd will run interpreted: {reason}", file=sys.stderr)
        return []

    from mypyc.build import mypycify

    # The build environment lacks the runtime libraries, so the strict settings cannot hold in it.
    config = Path(build_dir, "mypy.ini")
    config.write_text(f"[mypy]\n[mypy-{','.join(UNREAD_STUBS)}]\nfollow_imports_for_stubs = True\n")
    mypy_options = [
        f"--config-file={config}",
        f"--cache-dir={os.devnull}",
        "--follow-imports=skip",  # uncompiled modules are called the same way, and reading them takes 10 MB
        "--ignore-missing-imports",
        "--no-native-parser",  # it takes 10 MB more
    ]
    # In a process of its own, which gives its memory back before the C compiler needs it.
    with ProcessPoolExecutor(1, get_context("fork"), collect_garbage_often) as worker:
        modules = worker.submit(
            mypycify,
            [*mypy_options, *hot_modules()],
            opt_level="2",
            debug_level="0",
            multi_file=True,
            group_name="driftd",
            target_dir=build_dir,
        ).result()
    mend_vec_leak(Path(build_dir))
    for module in modules:
        # A fused multiply-add rounds differently, and GCC would use it on ARM but not on x86.
        module.extra_compile_args = [*module.extra_compile_args, "-ffp-contract=off"]
    return modules


# setuptools packs whatever its build folder holds, so each build gets an empty one.
with tempfile.TemporaryDirectory(prefix="driftd-build-") as scratch:
    setup(
        ext_modules=extensions(scratch),
        cmdclass={"build_py": BuildWithShippedFiles},
        options={"build": {"build_base": scratch}},
    )
