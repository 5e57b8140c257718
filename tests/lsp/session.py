"""A bare client of `ken lsp`, light enough not to blur a measurement. It reads /proc, and so needs Linux."""

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

Message = dict[str, Any]
PATIENCE = 120


class Session:
    def __init__(self, ken: str, root: Path) -> None:
        self.process = subprocess.Popen([ken, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.count, self.uri = b"", 0, ""
        self.logged: list[str] = []
        self.ask("initialize", {"rootUri": root.as_uri(), "capabilities": {}})

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Message:
        while True:
            header, found, rest = self.unread.partition(b"\r\n\r\n")
            if found and len(rest) >= (length := int(header.split()[-1])):
                message, self.unread = json.loads(rest[:length]), rest[length:]
                if message.get("method") == "window/logMessage":
                    self.logged.append(message["params"]["message"])
                return message
            if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
                self.process.kill()
                raise TimeoutError("the server hangs")
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            if not more:
                raise EOFError("the server has ended")
            self.unread += more

    def ask(self, method: str, params: Any) -> Message:
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while (message := self.receive()).get("id") != self.count:
            pass
        return message

    def ask_at(self, method: str, before: str, **more: Any) -> Message:
        """Asks about the place in the open file that follows the text `before`."""
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        at = {"textDocument": {"uri": self.uri}, "position": {"line": before.count("\n"), "character": column}}
        return self.ask(f"textDocument/{method}", at | more)

    def open(self, file: Path) -> None:
        """Opens an empty text in place of `file`, and closes the one before."""
        if self.uri:
            self.send(method="textDocument/didClose", params={"textDocument": {"uri": self.uri}})
        self.uri = file.as_uri()
        item = {"uri": self.uri, "languageId": "kcl", "version": 0, "text": ""}
        self.send(method="textDocument/didOpen", params={"textDocument": item})

    def edit(self, text: str) -> int:
        self.count += 1
        params = {"textDocument": {"uri": self.uri, "version": self.count}, "contentChanges": [{"text": text}]}
        self.send(method="textDocument/didChange", params=params)
        return self.count

    def diagnostics(self, version: int) -> list[Message]:
        while (params := self.receive().get("params", {})).get("version") != version:
            if params.get("type"):
                return []
        return params["diagnostics"]

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def mebibytes(self, field: str) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(field + ":")[1].split()[0]) / 1024

    def end(self) -> None:
        self.ask("shutdown", None)
        self.send(method="exit")
        if self.process.wait() != 0:
            raise EOFError("the server did not end well")
