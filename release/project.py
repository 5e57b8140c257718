"""What a release is made from: the commit, its version, and the machines that it is for."""

import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = {"ken": "ken-cli", "ken-flux": "ken-flux", "ken-crossplane": "ken-crossplane"}
# The oldest C library that the programs run on. `.ci/release` installs it to link with.
GLIBC = "2.28"


@dataclass(frozen=True)
class Architecture:
    """A kind of processor, as the kernel calls it and as Debian and OCI do."""

    name: str
    debian: str

    @property
    def triple(self) -> str:
        return f"{self.name}-unknown-linux-gnu"


X86_64 = Architecture("x86_64", "amd64")
AARCH64 = Architecture("aarch64", "arm64")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
COMMIT = output_of("git", "rev-parse", "HEAD").strip()
# Every time in a release is that of its commit, so that a second build has the same bytes.
COMMIT_TIME = int(output_of("git", "log", "-1", "--format=%ct"))
