"""Keeps a render's secret values out of what a cluster's answers put into logs."""

import base64
import contextlib
import re
from collections.abc import Iterable
from typing import Any

MASK = "(secret)"

# A shorter secret, such as a PIN, is masked only where it is a word of its own.
SHORTEST_PART = 6


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {spelling for secret in secrets for spelling in spellings_of(secret) if spelling.strip()}
        patterns = [
            re.escape(spelling) if len(spelling) >= SHORTEST_PART else rf"(?<!\w){re.escape(spelling)}(?!\w)"
            for spelling in sorted(spellings, key=len, reverse=True)
        ]
        self.pattern = re.compile("|".join(patterns)) if patterns else None

    def text(self, text: str) -> str:
        return self.pattern.sub(MASK, text) if self.pattern else text

    def data(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self.text(key): self.data(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.data(item) for item in data]
        return self.text(data) if isinstance(data, str) else data


def spellings_of(secret: str) -> list[str]:
    """A Secret holds its values in base64, and a controller may quote either form."""
    spellings = [secret, secret.strip(), base64.b64encode(secret.encode()).decode()]
    with contextlib.suppress(ValueError):
        spellings.append(base64.b64decode(secret, validate=True).decode().strip())
    return spellings
