"""Prints api.md from the package's source."""

import ast
import importlib
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import typer

from pysupraseal._cli import app

MODULES = "pysupraseal", "pysupraseal.filecoin", "pysupraseal.cluster"
MADE_BY_THE_PACKAGE = "Buffers", "Circuit", "Job", "PendingProof", "Proof", "Request"
WIDTH = 100
INTRODUCTION = """\
# API reference

Everything here keeps working in later releases, as does [the C ABI](../include/groth16_cuda.h). Any
other name is private. The manual explains [proving](python.md), [jobs](engine.md), the
[cluster](cluster.md) and the [commands](cli.md). `python docs/reference.py` prints this page.

A class that shows no `__init__` comes from its class methods or from the package. Later
releases may add members, and arguments that have defaults.

| Type in a signature | Stands for |
|---|---|
| `AnyPath` | `str` or `os.PathLike` |
| `AnyBuffer` | A numpy array, or any object with the buffer protocol |
| `Limbs` | A numpy array of `uint64` |
| `Progress` | A function of the amount done and the amount in all. It may raise to stop the work |
| `Cancelled` | `None`, or a function that returns true to cancel the call |
| `Partition` | An `Assignment`, a `Witness`, or a function that makes one in `Buffers` |
| `Row`, `CsrArrays` | As in [`Circuit.from_rows` and `from_csr`](python.md#circuits) |
"""


def summary(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    text = ast.get_docstring(node)
    return [f'    """{text.splitlines()[0]}"""'] if text else []


def function_lines(node: ast.FunctionDef) -> list[str]:
    marks = {ast.unparse(each) for each in node.decorator_list}
    result = ast.unparse(node.returns) if node.returns else "None"
    if marks & {"property", "cached_property"}:
        remark = ast.get_docstring(node)
        return [f"{node.name}: {result}" + (f"  # {remark.splitlines()[0]}" if remark else "")]
    # Breaks only between arguments.
    head = f"def {node.name}({ast.unparse(node.args)}) -> {result}:"
    glued = head.replace(" ", "\0").replace(",\0", ", ")
    lines = textwrap.wrap(glued, WIDTH, subsequent_indent=" " * 8, break_long_words=False)
    lines = [line.replace("\0", " ") for line in lines]
    lines = lines + summary(node) if summary(node) else [*lines[:-1], f"{lines[-1]} ..."]
    return ["@classmethod"] * ("classmethod" in marks) + lines


def is_public(name: str) -> bool:
    return not name.startswith("_") or name in ("__bytes__", "__len__", "__await__", "__enter__")


def members(cls: type) -> Iterator[tuple[str, list[str]]]:
    constructor = None if cls.__name__ in MADE_BY_THE_PACKAGE else "__init__"
    for member in definition(cls).body:
        if isinstance(member, ast.FunctionDef):
            if is_public(member.name) or member.name == constructor:
                yield member.name, function_lines(member)
        elif isinstance(member, ast.AnnAssign | ast.Assign) and is_public(ast.unparse(member)):
            yield ast.unparse(member), [ast.unparse(member)]


def class_lines(cls: type) -> list[str]:
    """The members of a private base class count as the class's own."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pysupraseal")]
    hidden = [base for base in ours if not is_exported(base)]
    found: dict[str, list[str]] = {}
    for each in (cls, *hidden):
        for name, lines in members(each):
            found.setdefault(name, lines)
    bases = [base.__name__ for base in cls.__bases__ if base not in (object, *hidden)]
    head = f"class {cls.__name__}({', '.join(bases)}):".replace("()", "")
    body = [f"    {line}" for lines in found.values() for line in lines]
    return [head, *summary(definition(cls)), *body]


def is_exported(cls: type) -> bool:
    return any(cls.__name__ in importlib.import_module(name).__all__ for name in MODULES)


def definition(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def entry(name: str, thing: object) -> str:
    if inspect.isclass(thing):
        return "\n".join(class_lines(thing))
    if inspect.isfunction(thing):
        return "\n".join(function_lines(definition(thing)))
    return f"{name} = {thing:#x}"


def command_lines(words: str, command: Any) -> Iterator[str]:
    parts = [
        "|".join(each.opts + each.secondary_opts)
        if each.param_type_name == "option"
        else each.name.upper()
        for each in command.params
    ]
    yield " ".join([words, *parts])
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from command_lines(f"{words} {name}", inner)


def page() -> str:
    sections = [INTRODUCTION]
    for name in MODULES:
        module = importlib.import_module(name)
        entries = "\n\n".join(entry(each, getattr(module, each)) for each in module.__all__)
        sections.append(f"## {name}\n\n```pyi\n{entries}\n```\n")
    commands = "\n".join(command_lines("pysupraseal", typer.main.get_command(app)))
    return "\n".join([*sections, f"## Commands\n\n```text\n{commands}\n```\n"])


if __name__ == "__main__":
    print(page(), end="")
