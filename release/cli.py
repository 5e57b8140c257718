"""The archive and the wheel, which both hold the `ken` command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import tar
from .project import COMMIT_TIME, GLIBC, ROOT, VERSION, Architecture, output_of

SHIPPED = ["LICENSE", "README.md", "CHANGELOG.md", "docs", "examples", "schemas", "stdlib/ken"]


def write_archive(architecture: Architecture, ken: Path, native_ken: Path, scratch: Path, dist: Path) -> None:
    """`native_ken` is the one that this machine can run."""
    name = f"ken-{VERSION}-{architecture.triple}"
    top = scratch / "archive" / name
    for file in output_of("git", "ls-files", "-z", *SHIPPED).split("\0")[:-1]:
        (top / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, top / file)
    shutil.copy(ken, top / "ken")
    (top / "completions").mkdir()
    for shell in ("bash", "zsh", "fish"):
        (top / "completions" / f"ken.{shell}").write_text(output_of(native_ken, "completions", shell))
    tar.compress(tar.pack(top.parent, scratch / "archive.tar"), dist / f"{name}.tar.gz")


def write_wheel(architecture: Architecture, ken: Path, dist: Path) -> None:
    environment = os.environ | {
        "KEN_BIN": str(ken),
        "KEN_PLATFORM": f"manylinux_{GLIBC.replace('.', '_')}_{architecture.name}",
        "SOURCE_DATE_EPOCH": str(COMMIT_TIME),
    }
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(dist)]
    subprocess.run(command, cwd=ROOT / "python", env=environment, check=True, stdout=subprocess.DEVNULL)
