"""Imports point downward only, and only the adapters import TextAttack."""

import ast
from graphlib import TopologicalSorter

from tests.conftest import ROOT

LAYERS = [
    "core", "languages", "text", "runtime", "models", "detectors", "metrics", "engine", "corpus", "storage", "wrappers",
    "training", "guard", "bridge", "goal_functions", "transformations", "constraints", "search_methods", "recipes",
    "report", "workflows", "augmentation", "studies", "audit", "cli",
]  # fmt: skip
ADAPTERS = {
    *LAYERS[LAYERS.index("bridge") : LAYERS.index("report")],
    "augmentation",
    "workflows.stock_attack",
    "cli.textattack_command",
    "cli.augment_command",
}


def collect_imports():
    imports = {}
    for layer in LAYERS:
        parent = ROOT if (ROOT / layer).is_dir() else ROOT / "textattack_nmt"
        for path in (parent / layer).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
            names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
            imports[".".join(path.relative_to(parent).with_suffix("").parts).removesuffix(".__init__")] = names
    return imports


def test_imports_point_downward_without_cycles():
    internal_imports = {
        module: {name.removeprefix("textattack_nmt.") for name in names if name.startswith("textattack_nmt.")}
        for module, names in collect_imports().items()
    }
    layer_index = {module: LAYERS.index(module.partition(".")[0]) for module in internal_imports}
    assert [
        (module, name)
        for module, names in internal_imports.items()
        for name in names
        if layer_index[name] > layer_index[module]
    ] == []
    assert len(list(TopologicalSorter(internal_imports).static_order())) == len(internal_imports) > 50


def test_only_adapters_import_textattack():
    users = {
        module
        for module, names in collect_imports().items()
        if any(name.partition(".")[0] == "textattack" for name in names)
    }
    assert users and all(module in ADAPTERS or module.partition(".")[0] in ADAPTERS for module in users)
