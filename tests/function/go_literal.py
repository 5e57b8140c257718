"""Reads the tables of cases in the Go tests of Crossplane functions."""

import json
import re
from typing import Any

TOKEN = re.compile(r'//[^\n]*|(`[^`]*`|"(?:\\.|[^"\\])*"|[\w.]+|\S)')
# Calls that stand for their first argument.
WRAPPERS = ("ptr.To", "durationpb.New", "structpb.New", "fmt.Sprintf", "[]byte", "resource.MustStructObject")


class GoLiteral:
    """Reads the few forms of Go that the tables use, as the JSON form of protobuf."""

    def __init__(self, text: str, variables: dict[str, str]) -> None:
        self.tokens = [token for token in TOKEN.findall(text) if token][::-1]
        self.variables = variables

    def take(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def value(self) -> Any:
        if self.tokens[-1][0] in '`"':
            token = self.tokens.pop()
            return token[1:-1] if token[0] == "`" else json.loads(token)
        if self.tokens[-1].isdigit():
            return int(self.tokens.pop())
        name = ""
        while self.tokens[-1] not in "{(,:)}":
            name += self.tokens.pop()
        if self.take("{"):
            return self.composite(is_list=name.startswith("[]"))
        arguments = []
        if self.take("("):
            while not self.take(")"):
                arguments.append(self.value())
                self.take(",")
        return self.meaning(name, arguments[0] if arguments else None)

    def meaning(self, name: str, argument: Any) -> Any:
        """The value of a name, or of a call whose first argument is given. A message keeps only its format."""
        if name == "resource.MustStructJSON":
            return json.loads(argument)
        if name.startswith(WRAPPERS):
            return argument
        if name == "contextWithEnvironment":
            own_type = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}
            return {"apiextensions.crossplane.io/environment": own_type | (argument or {})}
        if enum := re.fullmatch(r"fnv1\.[A-Za-z]+_(\w+)(\.Enum)?", name):
            return enum[1]
        return {"nil": None, "response.DefaultTTL": "60s", **self.variables}[name]

    def composite(self, is_list: bool) -> Any:
        items: list[Any] = []
        fields: dict[str, Any] = {}
        while not self.take("}"):
            if is_list:
                items.append(self.value())
            else:
                is_field = not self.tokens[-1].startswith('"')
                key = self.tokens.pop() if is_field else self.value()
                self.take(":")
                value = self.value()
                # `Match` only wraps a oneof.
                name = key[0].lower() + key[1:] if is_field else key
                fields.update(value if is_field and key == "Match" else {name: value})
            self.take(",")
        # A `structpb.Struct` only wraps its fields.
        return items if is_list else fields["fields"] if list(fields) == ["fields"] else fields
