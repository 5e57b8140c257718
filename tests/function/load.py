"""Just enough HTTP/2 to keep a gRPC server busy. A real client costs more CPU for each call than the server does."""

import socket
import struct
from collections.abc import Iterator, Sequence

DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW = 0, 1, 3, 4, 6, 7, 8
END_STREAM = ACK = 1
END_HEADERS = 4
LARGEST_FRAME = 16384
LARGEST_WINDOW = 2**31 - 1
FIRST_WINDOW = 65535


def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


class Connection:
    def __init__(self, address: str, path: str) -> None:
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb", 1 << 20)
        fields = [(":method", "POST"), (":scheme", "http"), (":path", path), (":authority", address)]
        fields += [("content-type", "application/grpc"), ("te", "trailers")]
        self.headers = b"".join(bytes([0, len(k)]) + k.encode() + bytes([len(v)]) + v.encode() for k, v in fields)
        self.next_stream, self.window, self.received = 1, FIRST_WINDOW, 0
        wider = frame(WINDOW, 0, 0, struct.pack(">I", LARGEST_WINDOW - FIRST_WINDOW))
        self.socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0, b"") + wider)

    def calls(self, requests: Sequence[bytes], count: int, at_once: int) -> Iterator[tuple[int, bytes]]:
        """Sends `requests` in turn, and yields each one's index with its response. Each is under 32 KiB."""
        under_way: dict[int, tuple[int, list[bytes]]] = {}
        sent = 0
        while sent < count or under_way:
            while sent < count and len(under_way) < at_once and self.window > FIRST_WINDOW // 2:
                under_way[self.send(requests[sent % len(requests)])] = (sent % len(requests), [])
                sent += 1
            kind, flags, stream, payload = self.receive()
            if kind == DATA:
                under_way[stream][1].append(payload)
            if kind in (DATA, HEADERS) and flags & END_STREAM:
                index, parts = under_way.pop(stream)
                yield index, b"".join(parts)[5:]

    def send(self, request: bytes) -> int:
        stream, body = self.next_stream, struct.pack(">BI", 0, len(request)) + request
        self.next_stream += 2
        self.window -= len(body)
        frames = [frame(HEADERS, END_HEADERS, stream, self.headers)]
        for start in range(0, len(body), LARGEST_FRAME):
            is_last = start + LARGEST_FRAME >= len(body)
            frames.append(frame(DATA, END_STREAM * is_last, stream, body[start : start + LARGEST_FRAME]))
        self.socket.sendall(b"".join(frames))
        return stream

    def receive(self) -> tuple[int, int, int, bytes]:
        head, flags, stream = struct.unpack(">IBI", self.reader.read(9))
        kind, payload = head & 0xFF, self.reader.read(head >> 8)
        if kind == DATA:
            self.received += len(payload)
            if self.received > 1 << 24:
                self.socket.sendall(frame(WINDOW, 0, 0, struct.pack(">I", self.received)))
                self.received = 0
        elif kind == WINDOW and stream == 0:
            self.window += int.from_bytes(payload)
        elif kind in (SETTINGS, PING) and not flags & ACK:
            self.socket.sendall(frame(kind, ACK, 0, payload if kind == PING else b""))
        elif kind in (RESET, GO_AWAY):
            raise ConnectionError(f"the server sent frame {kind}: {payload!r}")
        return kind, flags, stream, payload
