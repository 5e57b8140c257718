from collections.abc import AsyncIterator
from pathlib import Path

import pytest

from editor import Editor


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--ken", default="ken", help="the binary under test")


@pytest.fixture
async def editor(request: pytest.FixtureRequest, tmp_path: Path) -> AsyncIterator[Editor]:
    """A session in an empty module, whose path has characters that URIs encode."""
    editor = Editor(request.config.getoption("ken"), tmp_path / "my app #é%41")
    editor.write({"kcl.mod": '[package]\nname = "app"\n'})
    await editor.start()
    yield editor
    await editor.stop()
    assert editor.client.log_messages == []
