"""import-linter holds the direction of imports. This holds the privacy of attributes."""

import ast
from collections import defaultdict
from pathlib import Path

import pysupraseal

PACKAGE = Path(pysupraseal.__file__).parent


def test_no_layer_uses_an_attribute_that_is_private_to_another():
    defined, used = defaultdict(set), defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.FunctionDef(name) | ast.AnnAssign(ast.Name(name)):
                    defined[name].add(path.relative_to(PACKAGE).parts[0])
                case ast.Attribute(ast.Name("self" | "cls"), name):
                    defined[name].add(path.relative_to(PACKAGE).parts[0])
                case ast.Attribute(_, name) if name.startswith("_") and not name.endswith("__"):
                    used[name].add(path.relative_to(PACKAGE).parts[0])
    foreign = {name: layers - defined[name] for name, layers in used.items() if defined[name]}
    assert len(foreign) > 20
    assert {name: layers for name, layers in foreign.items() if layers} == {}
