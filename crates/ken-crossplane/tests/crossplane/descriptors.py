"""Checks that each field and enum value in a FileDescriptorSet is the same in Crossplane's Python SDK."""

import sys
from collections.abc import Iterator
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as sdk
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet


def fields(message: DescriptorProto, parent: str) -> Iterator[tuple[object, ...]]:
    name = f"{parent}.{message.name}"
    for it in message.field:
        yield name, it.name, it.number, it.label, it.type, it.type_name, it.HasField("oneof_index")
    for nested in message.nested_type:
        yield from fields(nested, name)


def facts(file: FileDescriptorProto) -> set[tuple[object, ...]]:
    values = {(enum.name, value.name, value.number) for enum in file.enum_type for value in enum.value}
    return values | {field for message in file.message_type for field in fields(message, "")}


theirs = FileDescriptorProto.FromString(sdk.DESCRIPTOR.serialized_pb)
ours = next(it for it in FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file if it.package == theirs.package)
# The SDK may be ahead.
assert len(facts(ours)) > 50 and facts(ours) <= facts(theirs), facts(ours) - facts(theirs)
