"""Drives `ken lsp` through pytest-lsp. In a text, `‸` marks the cursor."""

import asyncio
import os
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pytest_lsp
from lsprotocol import types

PATIENCE = 120
CURSOR = "‸"


def lines_of(text: str) -> list[str]:
    return re.split(r"(?<=\n)", text)


def position_after(text: str) -> types.Position:
    lines = lines_of(text)
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


def offset_of(text: str, position: types.Position) -> int:
    lines = lines_of(text)
    start = lines[position.line].encode("utf-16-le")[: position.character * 2].decode("utf-16-le")
    return len("".join(lines[: position.line]) + start)


def edited(text: str, edits: list[types.TextEdit]) -> str:
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset_of(text, edit.range.start)] + edit.new_text + text[offset_of(text, edit.range.end) :]
    return text


class Editor:
    def __init__(self, ken: str, root: Path) -> None:
        self.ken, self.root = ken, root
        self.client = pytest_lsp.make_test_lsp_client()
        self.texts: dict[str, str] = {}
        self.version = 0
        self.published: list[types.PublishDiagnosticsParams] = []
        self.registrations: list[types.Registration] = []
        self.client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda it: self.registrations.extend(it.registrations))
        features = self.client.protocol.fm.features
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = lambda it: self.published.append(it)

    async def start(self, client: str = "visual-studio-code") -> None:
        await self.client.start_io(self.ken, "lsp", env={**os.environ, "KCL_PKG_PATH": str(self.root.parent / "store")})
        folders = [types.WorkspaceFolder(self.root.as_uri(), "app")]
        capabilities = pytest_lsp.client_capabilities(client)
        await self.client.initialize_session(types.InitializeParams(capabilities, workspace_folders=folders))

    async def stop(self) -> None:
        await asyncio.wait_for(self.client.shutdown_session(), PATIENCE)
        await self.client.stop()

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())

    def run(self, *args: str) -> None:
        subprocess.run([self.ken, *args], cwd=self.root, check=True, capture_output=True)

    def id(self, name: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(name if ":" in name else (self.root / name).as_uri())

    def name_of(self, uri: str) -> str:
        return os.path.relpath(unquote(uri.removeprefix("file://")), self.root) if uri.startswith("file:") else uri

    def text_of(self, name: str) -> str:
        return self.texts[name] if name in self.texts else (self.root / name).read_bytes().decode("utf-8-sig")

    def type(self, marked: str, name: str = "main.k") -> tuple[types.TextDocumentIdentifier, types.Position]:
        """Opens the file or replaces its text, without saving."""
        text = marked.replace(CURSOR, "")
        if name in self.texts:
            self.change(name, types.TextDocumentContentChangeWholeDocument(text))
        else:
            self.version += 1
            item = types.TextDocumentItem(self.id(name).uri, "kcl", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        return self.id(name), position_after(marked.split(CURSOR)[0])

    def change(self, name: str, change: Any) -> None:
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.id(name).uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, name: str) -> None:
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id(name)))

    def tell_of_disk(self, name: str) -> None:
        event = types.FileEvent(self.id(name).uri, types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    def under(self, name: str, place: types.Range) -> str:
        text = self.text_of(name)
        return text[offset_of(text, place.start) : offset_of(text, place.end)]

    def show(self, location: types.Location) -> str:
        name = self.name_of(location.uri)
        return f"{name}:{location.range.start.line + 1} {self.under(name, location.range)}"

    def latest(self, name: str) -> types.PublishDiagnosticsParams | None:
        return next((it for it in reversed(self.published) if self.name_of(it.uri) == name), None)

    async def expect_faults(self, expected: list[str], name: str = "main.k", version: int | None = None) -> None:
        """Waits until the file shows these, each as `line code text`. With a version, that one's are final."""

        def shown() -> list[str] | None:
            latest = self.latest(name)
            if latest is None or version not in (None, latest.version):
                return None
            faults = sorted(latest.diagnostics, key=lambda it: it.range.start)
            return [f"{it.range.start.line + 1} {it.code} {self.under(name, it.range)}".strip() for it in faults]

        for _ in range(PATIENCE * 100):
            if shown() == expected or version is not None and shown() is not None:
                break
            await asyncio.sleep(0.01)
        assert shown() == expected, self.latest(name)

    async def check(self, text: str, expected: list[str], name: str = "main.k") -> None:
        self.type(text, name)
        await self.expect_faults(expected, name, self.version)

    async def items(self, marked: str, name: str = "main.k") -> list[types.CompletionItem]:
        answer = await self.client.text_document_completion_async(types.CompletionParams(*self.type(marked, name)))
        return list(answer.items) if answer else []

    async def labels(self, marked: str, name: str = "main.k") -> list[str]:
        return [item.label for item in await self.items(marked, name)]

    async def accept(self, marked: str, label: str) -> str:
        [item] = [item for item in await self.items(marked) if item.label == label]
        return edited(self.texts["main.k"], [item.text_edit])

    async def hover(self, marked: str) -> str | None:
        answer = await self.client.text_document_hover_async(types.HoverParams(*self.type(marked)))
        return answer and answer.contents.value

    async def definition(self, marked: str, name: str = "main.k") -> list[str]:
        answer = await self.client.text_document_definition_async(types.DefinitionParams(*self.type(marked, name)))
        return [self.show(location) for location in answer or []]

    async def references(self, marked: str, name: str = "main.k", with_definition: bool = True) -> list[str]:
        document, position = self.type(marked, name)
        context = types.ReferenceContext(with_definition)
        params = types.ReferenceParams(context=context, text_document=document, position=position)
        return sorted(self.show(it) for it in await self.client.text_document_references_async(params) or [])

    async def rename(self, marked: str, new: str, name: str = "main.k") -> dict[str, str]:
        answer = await self.client.text_document_rename_async(types.RenameParams(*self.type(marked, name), new))
        changes = {self.name_of(uri): edits for uri, edits in answer.changes.items()}
        return {name: edited(self.text_of(name), edits) for name, edits in changes.items()}
