"""Well-formed KCL programs, heavy on schemas, merges, mixins and evaluation order.

A tame program avoids the constructs that the reference is known to get wrong.
"""

from __future__ import annotations

import copy
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
Scope = dict[str, str]
"""Names in sight, each with its type."""

BASIC = ["int", "str", "[int]", "{str:}"]
MAP_KEYS = {"p": "int", "q": "str", "l": "[int]", "m": "{str:}"}


class Choices:
    def __init__(self, seed: int) -> None:
        self.source = random.Random(seed)

    def below(self, limit: int) -> int:
        return self.source.randrange(limit)

    def one_in(self, odds: int) -> bool:
        return self.below(odds) == odds - 1

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def some(self, make: Callable[[], T], most: int, stop_odds: int = 3) -> list[T]:
        made: list[T] = []
        while len(made) < most and self.below(stop_odds):
            made.append(make())
        return made


@dataclass
class Schema:
    attributes: Scope = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    has_mixin: bool = False


def indent(lines: Sequence[str]) -> list[str]:
    return ["    " + part for line in lines for part in line.split("\n")]


class Writer:
    def __init__(self, choices: Choices, tame: bool) -> None:
        self.c, self.tame = choices, tame
        self.read: set[str] = set()
        self.restated: set[str] = set()
        self.schemas: dict[str, Schema] = {}
        self.lambdas: dict[str, tuple[str, str]] = {}
        self.count = 0

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def type(self) -> str:
        if self.schemas and self.c.one_in(3):
            return self.c.pick(["{}", "{}", "{}", "[{}]", "{{str:{}}}"]).format(self.c.pick(list(self.schemas)))
        return self.c.pick(BASIC)

    def condition(self, scope: Scope) -> str:
        if not self.c.below(3):
            return self.c.pick(["True", "False"])
        return f"{self.expr('int', scope, 1)} {self.c.pick(['<', '>', '!='])} {self.c.below(6)}"

    def reads(self, wanted: str, scope: Scope) -> list[str]:
        found = [name for name, kind in scope.items() if kind == wanted]
        for name, kind in scope.items():
            attributes = self.schemas[kind].attributes if kind in self.schemas else {}
            found += [f"{name}.{inner}" for inner, its in attributes.items() if its == wanted]
        return found

    def use(self, reads: list[str]) -> str:
        path = self.c.pick(reads)
        self.read.update(path.split("."))
        return path

    def assignable(self, names: Scope) -> Scope:
        return {name: kind for name, kind in names.items() if not self.tame or name not in self.read | self.restated}

    def default(self, kind: str, scope: Scope, depth: int, plain: bool = False) -> str:
        """The reference merges into the variable that a default came from, so a tame one shares nothing."""
        unshared = {name: its for name, its in scope.items() if its in ("int", "str")}
        return self.expr(kind, unshared if self.tame and kind not in ("int", "str") else scope, depth, plain)

    def expr(self, kind: str, scope: Scope, depth: int, plain: bool = False) -> str:
        """With `plain`, a dict may stand for an instance, since a declared type will convert it."""
        form = self.c.below(8) if depth > 0 else self.c.below(2)
        reads = self.reads(kind, scope)
        callable_ = [name for name, (_, returns) in self.lambdas.items() if returns == kind]
        if form in (1, 2, 3) and reads:
            return self.use(reads)
        if form == 4:
            operator = "+" if kind in ("int", "str") or kind.startswith("[") else "|"
            right = self.config(kind, scope, depth - 1, False) if kind in self.schemas and self.c.below(3) else None
            return f"({self.expr(kind, scope, depth - 1)} {operator} {right or self.expr(kind, scope, depth - 1)})"
        if form == 5 and callable_:
            name = self.c.pick(callable_)
            return f"{name}({self.expr(self.lambdas[name][0], scope, depth - 1, True)})"
        if form == 6 and self.c.one_in(2):
            then, otherwise = self.expr(kind, scope, depth - 1), self.expr(kind, scope, depth - 1)
            return f"({then} if {self.condition(scope)} else {otherwise})"
        return self.literal(kind, scope, depth - 1, plain)

    def literal(self, kind: str, scope: Scope, depth: int, plain: bool) -> str:
        if kind == "int":
            return str(self.c.below(9))
        if kind == "str":
            reads = self.reads("int", scope)
            return '"v${%s}"' % self.use(reads) if reads and self.c.one_in(3) else f'"{self.c.pick("abc")}"'
        if kind.startswith("["):
            if depth > 0 and self.c.one_in(5):
                variable, source = self.name("i"), self.expr("[int]", scope, depth - 1)
                return f"[{self.expr(kind[1:-1], scope | {variable: 'int'}, depth, plain)} for {variable} in {source}]"
            return "[" + ", ".join(self.c.some(lambda: self.expr(kind[1:-1], scope, depth, plain), 2)) + "]"
        if self.tame and kind in self.schemas and self.schemas[kind].has_mixin:
            plain = False
        is_named = kind in self.schemas and not (plain and self.c.one_in(2))
        return (f"{kind} " if is_named else "") + self.config(kind, scope, depth, True)

    def fields(self, kind: str) -> Scope:
        if kind in self.schemas:
            return self.schemas[kind].attributes
        return MAP_KEYS if kind == "{str:}" else {key: kind[5:-1] for key in "jk"}

    def config(self, kind: str, scope: Scope, depth: int, whole: bool, taken: set[str] | None = None) -> str:
        """`taken` gathers the keys that are set, from one block of a variable to the next."""
        required = sorted(self.schemas[kind].required) if whole and kind in self.schemas else []
        taken = set() if taken is None else taken
        taken.update(required)
        lines = [f"{name} = {self.expr(self.fields(kind)[name], scope, depth, True)}" for name in required]
        if depth >= 0 and self.fields(kind):
            entries = self.c.some(lambda: self.entry(kind, scope, depth), 3)
            lines += [entry for entry in entries if not self.tame or not self.edits_an_instance(kind, entry, taken)]
        return "{\n" + "\n".join(indent(lines)) + "\n}" if lines else "{}"

    def edits_an_instance(self, kind: str, entry: str, taken: set[str]) -> bool:
        """The reference can lose what a config merges into an instance that the same config has set."""
        line = next(line.strip() for line in entry.split("\n") if not line.strip().startswith("if "))
        key = re.match(r"(\w+)( = )?", line)
        keys = {key[1]} if key else set(self.fields(kind))
        merges = not key or not key[2]
        is_edit = merges and any("S" in self.fields(kind).get(it, "S") for it in keys & taken)
        taken.update(keys)
        return is_edit

    def path(self, kind: str) -> tuple[str, str]:
        key = self.c.pick(list(self.fields(kind)))
        inner = self.fields(kind)[key]
        if (inner in self.schemas or inner.startswith("{")) and self.fields(inner) and self.c.one_in(2):
            rest, inner = self.path(inner)
            return f"{key}.{rest}", inner
        return key, inner

    def entry(self, kind: str, scope: Scope, depth: int) -> str:
        form = self.c.below(10)
        if form == 9:
            return f"if {self.condition(scope)}:\n" + "\n".join(indent([self.entry(kind, scope, depth - 1)]))
        if form == 8 and self.reads(kind, scope):
            return "**" + self.use(self.reads(kind, scope))
        key, inner = self.path(kind)
        if inner.startswith("["):
            operator = self.c.pick([" =", " +="])
        else:
            operator = " =" if inner in ("int", "str") else self.c.pick([" =", ":"])
        if not self.tame and self.c.one_in(30):
            operator = ":"  # Rare, since on a scalar or a list it mostly ends in a conflict.
        value = self.c.pick(["None", "Undefined"]) if operator != " +=" and self.c.one_in(60) else None
        return f"{key}{operator} {value or self.expr(inner, scope, depth, True)}"

    def update(self, mutable: Scope, scope: Scope, depth: int = 2) -> list[str]:
        if self.tame:
            mutable = dict([self.c.pick(list(mutable.items()))])
            scope = {name: kind for name, kind in scope.items() if name not in mutable and kind in ("int", "str")}
        if depth > 0 and self.c.one_in(4):
            lines = [f"if {self.condition(scope)}:", *indent(self.update(mutable, scope, depth - 1))]
            if self.c.one_in(2):
                head = f"elif {self.condition(scope)}:" if self.c.one_in(2) else "else:"
                lines += [head, *indent(self.update(mutable, scope, depth - 1))]
            return lines
        name = self.c.pick(list(mutable))
        kind = mutable[name]
        self.restated.add(name)
        is_config = kind in self.schemas or kind.startswith("{")
        form = 0 if self.tame and depth < 2 else self.c.below(3)
        if form == 1 and is_config and self.fields(kind):
            key = self.c.pick(list(self.fields(kind)))
            return [f"{name}.{key} = {self.expr(self.fields(kind)[key], scope, 1)}"]
        if form and is_config:
            return [f"{name} |= {self.config(kind, scope, 1, False)}"]
        return [f"{name} {'+=' if form else '='} {self.expr(kind, scope, 2)}"]

    def body(self, schema: Schema, scope: Scope, may_require: bool) -> list[str]:
        def statement() -> list[str]:
            mutable = self.assignable(schema.attributes)
            if self.tame:
                mutable = {name: kind for name, kind in mutable.items() if kind in ("int", "str")}
            if mutable and self.c.one_in(4):
                return self.update(mutable, scope | schema.attributes)
            is_new = not mutable or not self.c.one_in(6)
            name = self.name(self.c.pick(["a", "a", "a", "_a"])) if is_new else self.c.pick(list(mutable))
            if not is_new:
                self.restated.add(name)
            kind = schema.attributes.get(name) or self.type()
            form = self.c.below(6)
            line = f"{name}{'' if name in schema.required else '?'}: {kind}"
            if form == 5 and is_new and may_require:
                schema.required.add(name)
                line = f"{name}: {kind}"
            elif form != 4 or self.c.below(3):
                line += f" = {self.default(kind, scope | schema.attributes, 2, True)}"
            schema.attributes[name] = kind
            return [line]

        return [line for lines in [statement(), *self.c.some(statement, 5, 4)] for line in lines]

    def schema(self, scope: Scope) -> list[str]:
        name, schema, head = self.name("S"), Schema(), ""
        if self.schemas and self.c.one_in(3):
            parent = self.c.pick(list(self.schemas))
            schema, head = copy.deepcopy(self.schemas[parent]), f"({parent})"
        body, mixin = self.body(schema, scope, True), []
        if self.c.one_in(4):
            mixin = [f"schema {name}Mixin:", *indent(self.body(schema, scope, False))]
            schema.has_mixin = True
            body.insert(0, f"mixin [{name}Mixin]")
        numbers = [attribute for attribute, kind in schema.attributes.items() if kind == "int"]
        if numbers and self.c.one_in(4):
            body += ["check:", f"    {self.c.pick(numbers)} != 8"]
        self.schemas[name] = schema
        return [*mixin, f"schema {name}{head}:", *indent(body)]

    def function(self, scope: Scope) -> list[str]:
        name, takes, returns, local = self.name("_f"), self.type(), self.type(), self.name("t")
        inner = scope | {"x": takes}
        lines = [f"{local}: {returns} = {self.expr(returns, inner, 2)}"]
        inner[local] = returns
        lines += [line for more in self.c.some(lambda: self.update({local: returns}, inner), 2, 2) for line in more]
        self.lambdas[name] = (takes, returns)
        return [f"{name} = lambda x: {takes} -> {returns} {{", *indent([*lines, local]), "}"]

    def program(self) -> str:
        scope: Scope = {}

        def statement() -> list[str]:
            form = self.c.below(10)
            mutable = self.assignable({name: kind for name, kind in scope.items() if name.startswith("_")})
            if form in (1, 2, 3) and len(self.schemas) < 4:
                return self.schema(scope)
            if form == 4:
                return self.function(scope)
            if form in (5, 6) and mutable:
                return self.update(mutable, scope)
            name = self.name(self.c.pick(["v", "_v"]))
            kind = self.c.pick(list(self.schemas)) if self.schemas and form >= 7 else self.type()
            if kind in self.schemas and self.c.one_in(5):
                taken: set[str] = set()
                lines = [f"{name}: {kind} {self.config(kind, scope, 2, whole, taken)}" for whole in (True, False)]
                self.restated.add(name)
            else:
                is_typed = self.c.one_in(4) or kind.startswith("{")
                lines = [f"{name}{f': {kind}' if is_typed else ''} = {self.expr(kind, scope, 3, is_typed)}"]
            scope[name] = kind
            return lines

        lines = [line for more in self.c.some(statement, 12, 10) for line in more]
        lines += [f"out{name} = {name}" for name in scope if name.startswith("_")]
        return "\n".join(lines) + "\n"


def program(seed: int, tame: bool) -> str:
    return Writer(Choices(seed), tame).program()
