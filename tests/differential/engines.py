"""Runs a program's text on ken and on reference KCL."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
from multiprocessing.connection import Connection
from typing import NamedTuple

import kcl_lib.api as kcl

PATIENCE_SECONDS = 10
RUNS_PER_WORKER = 2000
"""The reference leaks memory on each run."""


class Result(NamedTuple):
    ran: bool
    text: str
    """The output, or the error."""


def serve(pipe: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    api = kcl.API()
    while True:
        arguments = kcl.ExecProgramArgs(k_filename_list=["main.k"], k_code_list=[pipe.recv()])
        try:
            result = api.exec_program(arguments)
            pipe.send(Result(not result.err_message, (result.err_message or result.yaml_result).strip()))
        except Exception as error:  # The library raises plain Exception for compile errors.
            pipe.send(Result(False, str(error)))


class Reference:
    """Keeps the reference in a worker process, since it can crash or hang."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.worker = multiprocessing.get_context("fork").Process(target=serve, args=(theirs,), daemon=True)
        self.worker.start()
        theirs.close()
        self.runs = 0

    def restart(self) -> None:
        self.worker.kill()
        self.worker.join()
        self.start()

    def __call__(self, text: str) -> Result:
        if self.runs == RUNS_PER_WORKER:
            self.restart()
        self.runs += 1
        self.pipe.send(text)
        try:
            if self.pipe.poll(PATIENCE_SECONDS):
                return self.pipe.recv()
        except EOFError:
            pass
        self.restart()
        return Result(False, "the reference crashed or hung")


def ken(binary: str, text: str) -> Result:
    try:
        run = subprocess.run([binary, "run", "-"], input=text, capture_output=True, text=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        return Result(False, "error[crash]: no end")
    if run.returncode not in (0, 1):
        return Result(False, f"error[crash]: exit {run.returncode}\n{run.stderr}")
    return Result(run.returncode == 0, (run.stdout if run.returncode == 0 else run.stderr).strip())
