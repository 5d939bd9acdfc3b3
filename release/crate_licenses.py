"""Print the licences of the crates inside the Filecoin component. Run it in rust/."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

LICENCE_FILES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


def linked_crates() -> list[dict[str, Any]]:
    flat = "--edges=normal,no-proc-macro", "--prefix=none"
    tree = cargo("tree", "--package=pysupraseal-filecoin", *flat)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo("metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu")
    return [
        crate
        for crate in json.loads(metadata)["packages"]
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked
    ]


def main() -> None:
    crates_by_text = defaultdict(list)
    for crate in linked_crates():
        name = f"{crate['name']} {crate['version']}"
        print(f"{name}: {crate['license']}", *crate["authors"], crate["repository"] or "", sep="; ")
        for path in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if path.is_file() and path.name.upper().startswith(LICENCE_FILES):
                crates_by_text[path.read_text(errors="replace").strip()].append(name)
    for text, names in crates_by_text.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main()
