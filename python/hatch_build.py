"""Puts the `ken` binary into the wheel: the one that KEN_BIN names, or else a new release build.

KEN_PLATFORM gives the wheel's platform tag, for a binary that was built for another machine than this one.
"""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilderConfig


class BinaryHook(BuildHookInterface[WheelBuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parent
        binary = repository / os.environ["KEN_BIN"] if "KEN_BIN" in os.environ else build(repository)
        platform = os.environ.get("KEN_PLATFORM")
        if platform is None:
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            found = subprocess.run([binary, "--version"], check=True, capture_output=True, text=True).stdout.strip()
            if found != f"ken {self.metadata.version}":
                raise ValueError(f"{binary} is {found}, and the package is ken {self.metadata.version}")
        build_data["force_include"][str(binary)] = "ken/bin/ken"
        build_data["force_include"][str(repository / "LICENSE")] = "ken/LICENSE"
        # The binary ties the wheel to a platform, but to no release of Python.
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"


def build(repository: Path) -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked", "--package", "ken-cli"], cwd=repository, check=True)
    return repository / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "ken"
