"""What to do about a library that is installed but cannot be loaded."""

from __future__ import annotations

import re
import traceback

from agent.base.errors import CommandError


def numpy_failure(error: ImportError) -> CommandError | None:
    """None if the error is not numpy's."""
    modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not any(str(name).partition(".")[0] == "numpy" for name in (error.name, *modules)):
        return None
    missing = re.search(r"(lib\S+): cannot open shared object file", f"{error} {error.__cause__}")
    if missing and missing[1].startswith("libopenblas"):
        cure = f"it lacks {missing[1]}. Run `sudo apt-get install libopenblas0`"
    elif missing:
        cure = f"it lacks {missing[1]}. Install the package that has it, which `apt-file search` finds"
    else:
        cure = "install it again, with `pip install --force-reinstall numpy` in driftd's environment"
    return CommandError(f"this learning method needs numpy, which cannot be loaded: {cure}")
