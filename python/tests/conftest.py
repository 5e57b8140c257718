"""`tests/python-package` runs these tests, from the wheel."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import ken

pytest_plugins = ["pytester"]

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def require():
    """Skips a test whose programs are missing, or in CI fails it."""

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            stop = pytest.fail if "CI" in os.environ else pytest.skip
            stop(f"SKIPPED: not on PATH: {', '.join(missing)}; see tests/setup")

    return check


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into a scratch folder, which is the working directory."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write_file


@pytest.fixture(scope="session")
def cli():
    """Runs the binary, checks its exit code, and gives all that it wrote."""

    def run(*arguments, code=0, cwd=None):
        process = subprocess.run([ken.binary(), *arguments], capture_output=True, text=True, cwd=cwd)
        assert process.returncode == code, process.stdout + process.stderr
        return process.stdout + process.stderr

    return run


@pytest.fixture(scope="session")
def kubeconfig(require, tmp_path_factory):
    """That of a real API server, with the context `test`. No controllers run."""
    require("kube-apiserver", "etcd", "kubectl")
    home = tmp_path_factory.mktemp("server")
    subprocess.run([REPOSITORY / "tests/apiserver", "start", home], check=True)
    yield str(home / "kubeconfig")
    subprocess.run([REPOSITORY / "tests/apiserver", "stop", home], check=True)


@pytest.fixture
def admin(kubeconfig):
    """The cluster, for a test that plays a controller."""
    from ken.cluster import Cluster

    connected = Cluster("test", kubeconfig=kubeconfig, writable=True)
    yield connected
    connected.close()
