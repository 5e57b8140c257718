"""Follows a field's path through an object, in the forms that `ken explain --field` takes."""

import json
from typing import Any


def pointer(data: Any, path: str) -> str:
    """The JSON Pointer for a path such as `spec.ports[name=http].port`. Raises KeyError if there is no such field."""
    steps: list[str] = []
    rest = path.removeprefix(".")
    while rest:
        found = item_of(data, rest) if isinstance(data, list) else key_of(data, rest)
        if found is None:
            holder = path.removesuffix(rest).removesuffix(".") or "the object"
            raise KeyError(f"{holder} has no {rest}")
        step, rest = found
        data = data[step]
        rest = rest.removeprefix(".")
        steps.append(str(step).replace("~", "~0").replace("/", "~1"))
    return "".join(f"/{step}" for step in steps)


def item_of(items: list[Any], path: str) -> tuple[int, str] | None:
    """Takes `[0]` or `[name=web]` from the front of `path`."""
    choice, bracket, rest = path.removeprefix("[").partition("]")
    if not path.startswith("[") or not bracket:
        return None
    key, equals, wanted = choice.partition("=")
    if not equals:
        return (int(choice), rest) if choice.isdecimal() and int(choice) < len(items) else None
    for index, item in enumerate(items):
        if isinstance(item, dict) and key in item and wanted in (item[key], json.dumps(item[key])):
            return index, rest
    return None


def key_of(data: Any, path: str) -> tuple[str, str] | None:
    """Takes `name` or `["name"]` from the front of `path`. A key may have dots in it, so the longest one wins."""
    for key in sorted(data if isinstance(data, dict) else (), key=len, reverse=True):
        for spelling in (f"[{json.dumps(key, ensure_ascii=False)}]", key):
            rest = path.removeprefix(spelling)
            if rest != path and rest[:1] in ("", ".", "["):
                return key, rest
    return None
