"""The software bill of materials, in CycloneDX: the crates in each program, and Debian's packages in the images."""

import json
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .project import COMMIT, PROGRAMS, ROOT, VERSION, Architecture, output_of

Json = dict[str, Any]


def write(architectures: list[Architecture], debian_packages: set[tuple[str, str]], file: Path) -> None:
    components: dict[str, Json] = {}
    dependencies = []
    for program, package in PROGRAMS.items():
        crates = crates_in(package, architectures)
        components[program] = {"type": "application", "name": program, "version": VERSION} | licensed("Apache-2.0")
        components |= crates
        dependencies.append({"ref": program, "dependsOn": sorted(crates)})
    for name, version in debian_packages:
        purl = f"pkg:deb/debian/{name}@{quote(version)}"
        components[purl] = {"type": "library", "name": name, "version": version, "purl": purl}
    subject = {"type": "application", "name": "ken", "version": VERSION}
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {"component": subject, "properties": [{"name": "commit", "value": COMMIT}]},
        "components": [{"bom-ref": reference} | components[reference] for reference in sorted(components)],
        "dependencies": dependencies,
    }
    file.write_text(json.dumps(document, indent=2) + "\n")


def crates_in(package: str, architectures: list[Architecture]) -> dict[str, Json]:
    """The crates from crates.io that are linked into `package`, by their package URLs."""
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    checksums = {(crate["name"], crate["version"]): crate["checksum"] for crate in locked if "checksum" in crate}
    command = ["cargo", "tree", "--locked", "--package", package, "--edges", "normal,no-proc-macro", "--no-dedupe"]
    command += ["--prefix", "none", "--format", "{p}|{l}", *(f"--target={each.triple}" for each in architectures)]
    crates = {}
    for line in set(filter(None, output_of(*command).splitlines())):
        crate, licence = line.split("|")
        name, version = crate.split()[:2]
        version = version.removeprefix("v")
        if (name, version) in checksums:
            purl = f"pkg:cargo/{name}@{quote(version)}"
            hashes = [{"alg": "SHA-256", "content": checksums[name, version]}]
            crates[purl] = {"type": "library", "name": name, "version": version, "purl": purl, "hashes": hashes}
            crates[purl] |= licensed(licence)
    return crates


def licensed(expression: str) -> Json:
    # Old crates write `MIT/Apache-2.0` for a choice.
    return {"licenses": [{"expression": expression.replace("/", " OR ")}]} if expression else {}
