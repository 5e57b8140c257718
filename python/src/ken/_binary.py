"""Finds the binary, runs it, and reads its diagnostics."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ._diagnostics import Diagnostic, Error

# pytest leaves this module's frames out of a failure, with their arguments, which may be secret.
__tracebackhide__ = True

StrPath = str | os.PathLike[str]


def binary() -> Path:
    """The `ken` that this package runs: its own, unless the variable KEN_BIN names another."""
    return Path(os.environ.get("KEN_BIN") or Path(__file__).parent / "bin" / "ken").absolute()


@dataclass(frozen=True, repr=False)
class Reply:
    """What one run of the binary gave. Its output may hold secrets."""

    exit_code: int
    output: str
    diagnostics: tuple[Diagnostic, ...]


def call(command: str, flags: Sequence[str], paths: Sequence[StrPath], cwd: StrPath | None) -> Reply:
    """Runs a subcommand. What the program gave to `print` goes to standard error."""
    # To the binary, `-` is standard input, which it does not get here.
    names = ["./-" if os.fspath(path) == "-" else path for path in paths]
    process = subprocess.run(
        [binary(), command, "--error-format=json", *flags, "--", *names],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    try:
        messages = json.loads(process.stderr)
    except ValueError:
        # A mistake in the flags is told as plain text, and a process that was killed tells nothing.
        said = process.stderr.decode(errors="replace").partition("\n\nUsage:")[0].strip().removeprefix("error: ")
        code = "usage" if process.returncode == 2 else "crashed"
        raise Error([Diagnostic("error", code, said or f"ken ended with {process.returncode}")]) from None
    sys.stderr.write(messages["printed"])
    diagnostics = tuple(Diagnostic.from_json(entry) for entry in messages["diagnostics"])
    return Reply(process.returncode, process.stdout.decode(), diagnostics)
