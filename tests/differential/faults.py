"""Attributes a difference to a fault of the reference that docs/compatibility.md lists.

Each fault has a rewrite that keeps a program's meaning and avoids the fault. A difference is explained only if
ken prints the same for the rewritten program as for the original, and the reference now prints that too.
A few faults make the reference fail and have no such rewrite. They are known by its message.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable

from engines import Result

Engine = Callable[[str], Result]


def statements(text: str) -> list[str]:
    return re.findall(r"^\S.*\n(?:(?:[ })\]]|elif |else:).*\n)*", text, re.M)


def inline_mixins(text: str) -> str:
    """A mixin's statements run after its host's, and before the checks."""
    bodies: dict[str, str] = {}
    kept: list[str] = []
    for statement in statements(text):
        if mixin := re.match(r"schema (\w+Mixin):\n", statement):
            bodies[mixin[1]] = statement[mixin.end() :]
        elif (use := re.search(r"    mixin \[(\w+)\]\n", statement)) and use[1] in bodies:
            body, check, checks = statement.replace(use[0], "").partition("    check:\n")
            kept.append(body + bodies[use[1]] + check + checks)
        else:
            kept.append(statement)
    return "".join(kept)


def assign_globals_once(text: str) -> str:
    """Gathers the statements that set a global in a lambda, whose body runs once from top to bottom."""
    parts = statements(text)
    for name in dict.fromkeys(re.findall(r"^_v\d+", text, re.M)):
        sets = re.compile(rf"^ *{name}(\.\w+|: .+?)? [+|]?= |^{name}: \w+ {{", re.M)
        places = [index for index, part in enumerate(parts) if sets.search(part)]
        if len(places) < 2 or all(re.match(rf"{name}: \w+ {{", parts[index]) for index in places):
            continue
        body = re.sub(rf"\b{name}\b", f"local{name}", "".join(parts[index] for index in places) + name)
        for index in places:
            parts[index] = ""
        parts[places[-1]] = f"{name} = (lambda {{\n" + re.sub(r"(?m)^", "    ", body) + "\n})()\n"
    return "".join(parts)


def copy_reads(text: str) -> str:
    """Each read of a variable or an attribute gives a copy, as the reference's `|` copies its operands."""
    target_or_read = r"^ *[\w.]+(?:\??:| [+|]?= )|(?<![\w.])((?:local)?_?[vat]\d+(?:\.\w+)*)"
    copied = re.sub(target_or_read, lambda found: f"_copy({found[1]})" if found[1] else found[0], text, flags=re.M)
    return "_copy = lambda x -> any { ({held = x} | {}).held }\n" + copied


def hide_types(text: str) -> str:
    """Passes what stands in parentheses through an identity function, so that its type is checked in the run."""
    return "_same = lambda x -> any { x }\n" + re.sub(r"(?<![\w)])\((?!lambda|\{held)", "_same(", text)


REWRITES: dict[str, Callable[[str], str]] = {
    "global assigned several times": assign_globals_once,
    "mixin's attributes lost": inline_mixins,
    "shared value changed": copy_reads,
    "sound types refused": hide_types,
}


REFUSALS = {
    "`+=` of None in a config": r"RefCell already mutably borrowed",
    "a statement runs though the config replaces its attribute": r"(unsupported operand|not supported between) .*'(None|Undefined)Type'",
    "a list of a union type refused for `+=`": r"only list type can in inserted",
}


def explain_refusal(theirs: Result) -> str | None:
    return next((name for name, said in REFUSALS.items() if not theirs.ran and re.search(said, theirs.text)), None)


def explain(text: str, ours: Result, ken: Engine, reference: Engine) -> str | None:
    """The fewest faults whose rewrites make the reference agree."""
    names = [name for name, rewrite in REWRITES.items() if rewrite(text) != text]
    for size in range(1, len(names) + 1):
        for chosen in itertools.combinations(names, size):
            rewritten = text
            for name in chosen:
                rewritten = REWRITES[name](rewritten)
            if reference(rewritten) == ours == ken(rewritten):
                return " and ".join(chosen)
    return None
