"""Reads Kubernetes' types from the source of the k8s-openapi crate, as OpenAPI.

The crate has a folder for each release, and in it a file for each type. A file's `json_schema!` gives the fields,
and its `DeepMerge` says which lists are sets or have keys. The crate has no enums and no defaults.
"""

import ast
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DEFINITION = re.compile(r"// Generated from definition (\S+)")
SCHEMA = re.compile(r"json_schema!\((\{.*\})\)\n    \}", re.DOTALL)
DESCRIPTION = re.compile(r'^ *"description": ".*\n', re.MULTILINE)
# A reference stands alone, or in a block that gives it a description.
DESCRIBED_REFERENCE = re.compile(r"\(\{\n *let mut schema_obj = (.*);\n.*\n *schema_obj\n *\}\)")
REFERENCE = re.compile(r"__gen\.subschema_for::<crate::([\w:]+)>\(\)")
FIELD_NAME = re.compile(r'"([^"]+)" => Field::Key_(\w+),')
SET = re.compile(r"list::set\(&mut self\.(\w+),")
KEYED_LIST = re.compile(r"list::map\(\n *&mut self\.(\w+),\n.*\n(.*)")
KEY = re.compile(r"lhs\.(\w+) ==")
ATOMIC_MAP = re.compile(r"map::atomic\(&mut self\.(\w+),")
CONSTANT = re.compile(r"const (\w+): &'static str = \"(.*)\";")
SCOPES = {"NamespaceResourceScope": "namespaced", "ClusterResourceScope": "cluster"}


@dataclass(frozen=True)
class Kind:
    """A kind that can be created, and the name of its type."""

    api_version: str
    kind: str
    plural: str
    scope: str
    type_name: str


@dataclass
class Release:
    """The kinds of one release, and its OpenAPI schemas by name."""

    kinds: set[Kind]
    types: Json


def locate(project: Path) -> Path:
    """The source folder of the version of the crate that Cargo.lock pins."""
    command = ["cargo", "metadata", "--locked", "--format-version", "1"]
    packages = json.loads(subprocess.check_output(command, cwd=project))["packages"]
    [manifest] = (package["manifest_path"] for package in packages if package["name"] == "k8s-openapi")
    return Path(manifest).parent / "src"


def versions(source: Path) -> list[str]:
    """The releases that the crate has, such as `1.37`."""
    return [folder.name.removeprefix("v").replace("_", ".") for folder in source.glob("v1_*")]


def read(source: Path, version: str) -> Release:
    """Every type of one release, and those of its kinds that are neither alpha nor beta."""
    folder = source / f"v{version.replace('.', '_')}"
    texts: dict[str, str] = {}
    names_by_path: dict[str, str] = {}
    for file in folder.rglob("*.rs"):
        text = file.read_text()
        if (definition := DEFINITION.match(text)) and SCHEMA.search(text):
            name = definition[1]
            texts[name] = text
            names_by_path["::".join([*file.relative_to(folder).parent.parts, name.rsplit(".", 1)[1]])] = name

    types = {name: schema_in(text, names_by_path) for name, text in texts.items()}
    for name, text in texts.items():
        add_merge_traits(types[name], text, texts)
    kinds = (kind_in(text, name) for name, text in texts.items())
    return Release({kind for kind in kinds if kind and not re.search("alpha|beta", kind.api_version)}, types)


def schema_in(text: str, names_by_path: dict[str, str]) -> Json:
    """The argument of `json_schema!` is a Python literal, once its references are no longer Rust."""
    [source] = SCHEMA.findall(text)
    source = DESCRIBED_REFERENCE.sub(r"\1", DESCRIPTION.sub("", source))
    source = REFERENCE.sub(lambda found: json.dumps({"$ref": f"#/{names_by_path[found[1]]}"}), source)
    schema: Json = ast.literal_eval(source.replace(": true,", ": True,"))
    # The crate requires the `metadata` of every kind, and Kubernetes does not.
    schema["required"] = [field for field in schema.get("required", []) if field != "metadata"]
    return schema


def field_names(text: str) -> dict[str, str]:
    """The name in JSON of each field of a Rust struct."""
    return {rust_name: name for name, rust_name in FIELD_NAME.findall(text)}


def add_merge_traits(schema: Json, text: str, texts: dict[str, str]) -> None:
    names = field_names(text)
    for field in SET.findall(text):
        schema["properties"][names[field]]["x-kubernetes-list-type"] = "set"
    for field in ATOMIC_MAP.findall(text):
        schema["properties"][names[field]]["x-kubernetes-map-type"] = "atomic"
    for field, comparisons in KEYED_LIST.findall(text):
        items = schema["properties"][names[field]]
        item_names = field_names(texts[items["items"]["$ref"].removeprefix("#/")])
        items["x-kubernetes-list-map-keys"] = [item_names[key] for key in KEY.findall(comparisons)]


def kind_in(text: str, type_name: str) -> Kind | None:
    scope = re.search(r"type Scope = crate::(\w+);", text)
    if not scope or scope[1] not in SCOPES:
        return None
    constants = dict(CONSTANT.findall(text))
    return Kind(constants["API_VERSION"], constants["KIND"], constants["URL_PATH_SEGMENT"], SCOPES[scope[1]], type_name)
