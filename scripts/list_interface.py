"""Prints what users can rely on, one fact a line, so that a break removes a line.

python3 scripts/list_interface.py BUILD
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADER = ROOT / "include/trilobe/trilobe.h"
PACKAGE = ROOT / "python/trilobe"


def output_of(*command: object, folder: object = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout or sys.exit(f"{' '.join(words)} printed nothing: {done.stderr}")


def header_facts() -> Iterator[str]:
    """What a program has compiled in, and a library's ABI does not show in full."""
    text = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.DOTALL)
    for name, value in re.findall(r"\b(TL_\w+) = ([^,}\n]+)", text):
        yield f"c {name} = {value.strip()}"
    for name, body in re.findall(r"^#define (TL_\w+\(.*?\)) (.*)$", text, re.MULTILINE):
        yield f"c {name} is {body.replace(' ', '')}"
    for name in re.findall(r"^TL_API [^(]*\b(tl_\w+)\(", text, re.MULTILINE):
        yield f"c {name}()"
    dump = ["-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete"]
    for layout in output_of("clang", *dump, HEADER).split("***"):
        if struct := re.search(r"\| struct (tl_\w+)$", layout, re.MULTILINE):
            for offset, kind, field in re.findall(
                r"(\d+) \|   (\S.*) (\w+)$", layout, re.MULTILINE
            ):
                yield f"c {struct[1]}.{field} at {offset}: {kind}"


def flag_facts(build: Path) -> Iterator[str]:
    """From the tables of the shell's completion, and the defaults in the help."""
    tables = (build / "cli/manual/trilobe.bash").read_text()
    for key, words in re.findall(r"^    \[(.*)\]='(.*)'$", tables, re.MULTILINE):
        if key == "--format":  # these depend on the build
            words = ""
        subject = "trilobe" if key == "-" else key
        yield f"command {subject}"
        yield from (f"command {subject} {word}" for word in words.split())
        if key.endswith(","):
            step_help = output_of(build / "trilobe", "--help", key[2:-1])
            for entry in re.split(r"\n(?=  \w+=)", step_help.split("\nExample:")[0])[1:]:
                if default := re.search(r"Default:\s+(\S+)\.\s*$", entry):
                    yield f"command {key}{entry.split('=')[0].strip()} defaults to {default[1]}"


def key_paths(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")


def json_facts(build: Path) -> Iterator[str]:
    latin1 = "caf\udce9"
    runs = [
        ("run", f"a.pgm {latin1}.pgm bad.pgm -o out/"),
        ("run", "a.pgm --explain"),
        ("devices", "devices"),
        ("formats", "formats --device cpu"),
        ("info", f"info a.pgm {latin1}.pgm bad.pgm"),
        ("compare", "compare a.pgm a.pgm"),
        ("bench", "bench a.pgm --flip vertical --device cpu"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in ("a", "P2 1 1 255 7\n"), (latin1, "P2 1 1 255 7\n"), ("bad", "P2"):
            Path(folder, f"{name}.pgm").write_text(content)
        for name, line in runs:
            printed = output_of(build / "trilobe", *line.split(), "--json", folder=folder)
            yield from key_paths(json.loads(printed), f"json {name}")


def signature_facts(name: str, signature: ast.arguments) -> Iterator[str]:
    ordered = [each for each in signature.posonlyargs + signature.args if each.arg != "self"]
    defaults = [None] * (len(ordered) - len(signature.defaults)) + list(signature.defaults)
    parameters = list(
        zip(ordered + signature.kwonlyargs, defaults + signature.kw_defaults, strict=True)
    )
    yield f"{name} needs ({', '.join(each.arg for each, default in parameters if not default)})"
    for position, each in enumerate(ordered):
        yield f"{name} argument {position} is {each.arg}"
    for each, default in parameters:
        if each not in signature.posonlyargs:
            yield f"{name} takes {each.arg}"
        if isinstance(default, ast.Constant):
            yield f"{name} has the default {each.arg}={default.value!r}"
    if signature.vararg:
        yield f"{name} takes more arguments"
    if signature.kwarg:
        yield f"{name} takes more keywords"


def fields_of(node: ast.ClassDef, classes: dict[str, ast.AST]) -> Iterator[str]:
    for base in map(ast.unparse, node.bases):
        if base in classes:
            yield from fields_of(classes[base], classes)
    yield from (each.target.id for each in node.body if isinstance(each, ast.AnnAssign))


def definition_facts(name: str, node: ast.AST, classes: dict[str, ast.AST]) -> Iterator[str]:
    yield name
    if isinstance(node, ast.FunctionDef):
        yield from signature_facts(name, node.args)
        keywords = node.args.kwarg and node.args.kwarg.annotation
        if typed := keywords and re.match(r"Unpack\[(?:\w+\.)?(\w+)", ast.unparse(keywords)):
            yield from (f"{name} takes {key}" for key in fields_of(classes[typed[1]], classes))
    if not isinstance(node, ast.ClassDef):
        return
    for base in map(ast.unparse, node.bases):
        if base in classes:
            yield from definition_facts(name, classes[base], classes)
        else:
            yield f"{name} is a {base}"
    for member in node.body:
        own = ast.unparse(member.target) if isinstance(member, ast.AnnAssign) else None
        own = own or getattr(member, "name", "_")
        if not own.startswith("_") or own in ("__init__", "__call__"):
            yield from definition_facts(f"{name}.{own}", member, classes)


def python_facts() -> Iterator[str]:
    """From the source, so that no optional package is needed."""
    modules = {path.stem: ast.parse(path.read_text()).body for path in PACKAGE.glob("*.py*")}
    named = {
        module: {node.name: node for node in body if hasattr(node, "name")}
        for module, body in modules.items()
    }
    classes = {
        name: node
        for definitions in named.values()
        for name, node in definitions.items()
        if isinstance(node, ast.ClassDef)
    }
    for node in modules["__init__"]:
        if isinstance(node, ast.ImportFrom) and node.module in named:
            for name in (alias.name for alias in node.names):
                definition = named[node.module].get(name)
                yield from definition_facts(f"python trilobe.{name}", definition, classes)
    for module, definitions in named.items():
        for name, node in definitions.items():
            if not module.startswith("_") and not name.startswith("_"):
                yield from definition_facts(f"python trilobe.{module}.{name}", node, classes)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    for facts in header_facts(), flag_facts(build), json_facts(build), python_facts():
        print(*facts, sep="\n")


if __name__ == "__main__":
    main()
