"""Who may import what. Read from the source, so that imports inside functions count too."""

import ast
import graphlib
import sys

import pytest
from places import ROOT

LIBRARIES = {"librt", "mypy_extensions", "numpy", "paho", "serial", "tomli"}
# _typeshed exists only for type checkers.
STANDARD = sys.stdlib_module_names | {"_typeshed"}
INPUT_OUTPUT = {"paho", "select", "selectors", "serial", "socket", "sqlite3", "ssl", "subprocess"}


def modules(folder):
    """Yield (place, dotted name) for each absolute import under `folder`."""
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                continue  # a relative import cannot leave its package
            for name in names:
                yield f"{path.relative_to(ROOT)}:{node.lineno}", name


def imports(folder):
    """As `modules`, with only the top-level package."""
    return [(place, name.partition(".")[0]) for place, name in modules(folder)]


@pytest.mark.parametrize(
    ("package", "layers"),
    [("agent", {"agent", "drivers", "models"}), ("drivers", {"drivers"}), ("models", {"models"})],
)
def test_package_imports_only_its_layers_and_declared_libraries(package, layers):
    allowed = layers | LIBRARIES | STANDARD
    assert [(place, name) for place, name in imports(package) if name not in allowed] == []


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("models", INPUT_OUTPUT | {"logging", "os", "pathlib", "threading", "time", "tomli", "tomllib"}),
        ("drivers/formats", INPUT_OUTPUT),
        ("agent/pipeline", INPUT_OUTPUT),
        ("agent/incidents", INPUT_OUTPUT | {"io", "logging", "os", "pathlib", "shutil", "threading", "time"}),
        ("agent/learning", INPUT_OUTPUT | {"io", "os", "pathlib", "shutil", "threading", "time"}),
    ],
)
def test_pure_code_imports_nothing_that_does_io(folder, banned):
    assert [(place, name) for place, name in imports(folder) if name in banned] == []


@pytest.mark.parametrize("folder", ["agent/settings", "agent/incidents"])
def test_what_the_pipeline_is_built_on_does_not_import_it(folder):
    assert [
        (place, name) for place, name in modules(folder) if f"{name}.".startswith("agent.pipeline.")
    ] == []


def test_no_module_imports_itself_by_way_of_others():
    paths = [path for package in ("agent", "drivers", "models") for path in (ROOT / package).rglob("*.py")]
    needs = {".".join(path.relative_to(ROOT).with_suffix("").parts): set() for path in paths}
    for path, needed in zip(paths, needs.values(), strict=True):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                needed |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                needed |= {alias.name for alias in node.names}
    order = list(graphlib.TopologicalSorter(needs).static_order())  # raises CycleError, naming the cycle
    assert order.index("agent.pipeline.pipeline") < order.index("agent.daemon.daemon")
