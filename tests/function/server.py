"""Starts ken-crossplane on loopback, for the scripts beside this file."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Server:
    pid: int
    address: str


@contextlib.contextmanager
def serving(program: str, environment: Mapping[str, str] | None = None) -> Iterator[Server]:
    binary = shutil.which(program) or sys.exit(f"no program {program}")
    command = [binary, "--insecure", "--address", "127.0.0.1:0", "--metrics-addr", ""]
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log, env={**os.environ, **(environment or {})})
        try:
            while not (lines := [it for it in Path(log.name).read_text().splitlines() if '"serving"' in it]):
                if process.poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.02)
            yield Server(process.pid, json.loads(lines[0])["address"])
        finally:
            process.terminate()
            process.wait()
