"""Compiles the three programs with the toolchain of `.ci/release`."""

import json
import os
import subprocess
from pathlib import Path

from .project import COMMIT_TIME, PROGRAMS, ROOT, Architecture, output_of

TARGET_DIR = ROOT / "target" / "toolchain"


def compile_for(architecture: Architecture) -> Path:
    """Gives the folder that has the programs."""
    gcc = f"{architecture.name}-conda-linux-gnu-gcc"
    # conda's gcc writes its own folder into every program as a place for libraries. Its built-in specs do not.
    specs = TARGET_DIR / f"{architecture.name}.specs"
    specs.parent.mkdir(parents=True, exist_ok=True)
    specs.write_text(output_of(gcc, "-dumpspecs"))

    folders = {ROOT: "/ken", Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")): "/cargo"}
    rust_flags = [f"--remap-path-prefix={folder}={name}" for folder, name in folders.items()]
    rust_flags.append(f"-Clink-arg=-specs={specs}")
    target = architecture.triple.replace("-", "_")
    environment = os.environ | {
        "SOURCE_DATE_EPOCH": str(COMMIT_TIME),
        f"CARGO_TARGET_{target.upper()}_LINKER": gcc,
        f"CC_{target}": gcc,
        f"AR_{target}": f"{gcc}-ar",
        f"CFLAGS_{target}": " ".join(f"-ffile-prefix-map={folder}={name}" for folder, name in folders.items()),
    }
    # One at a time, as cargo would else give the CLI the features that only the servers need.
    for package in PROGRAMS.values():
        command = ["cargo", "build", "--release", "--locked", "--package", package, "--target", architecture.triple]
        command += ["--target-dir", str(TARGET_DIR), "--config", f"build.rustflags={json.dumps(rust_flags)}"]
        subprocess.run(command, cwd=ROOT, env=environment, check=True)
    return TARGET_DIR / architecture.triple / "release"
