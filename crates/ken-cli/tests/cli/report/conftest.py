import json
import subprocess

import pytest


def pytest_addoption(parser):
    parser.addoption("--ken", default="ken", help="the binary under test")
    parser.addoption("--server", help="the folder of a running tests/apiserver")


@pytest.fixture(scope="session")
def report(request, tmp_path_factory):
    """Runs `ken report` on a KCL program or on a list of objects, and gives the path of what it wrote."""

    def run(source, *flags):
        folder = tmp_path_factory.mktemp("project")
        if isinstance(source, str):
            (folder / "main.k").write_text(source)
        else:
            (folder / "objects.yaml").write_text("\n---\n".join(map(json.dumps, source)))
        command = [request.config.getoption("ken"), "report", "-o", "report.html", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder / "report.html"

    return run
