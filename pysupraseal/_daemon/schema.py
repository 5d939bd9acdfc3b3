"""The messages of proving.proto.

They are built from its compiled descriptor, since protoc's Python output demands a protobuf
as new as the compiler. The pool is private, so that a process may hold other copies of the schema.
"""

from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from pysupraseal.filecoin._payloads import MOST_POREP_BYTES

Message: TypeAlias = Any
Fields: TypeAlias = dict[str, Any]  # what a message is made from, with enums by name

COMPILED = FileDescriptorSet.FromString(files(__package__).joinpath("proving.binpb").read_bytes())
POOL = DescriptorPool()
POOL.Add(COMPILED.file[0])
SERVICE = POOL.FindServiceByName("cuzk.v1.ProvingEngine")

# Those of the largest kind. A message's own kind is known only once it is here.
SIZE_LIMITS = [
    ("grpc.max_receive_message_length", MOST_POREP_BYTES),
    ("grpc.max_send_message_length", MOST_POREP_BYTES),
]


def message_types(method: str) -> tuple[type[Message], type[Message]]:
    """Those of its request and its reply."""
    found = SERVICE.methods_by_name[method]
    return GetMessageClass(found.input_type), GetMessageClass(found.output_type)


def as_fields(message: Message) -> Fields:
    """Unlike protobuf's JSON form, it leaves out no zero and keeps large numbers as numbers."""

    def plain(field: Any, value: Any) -> Any:
        if field.enum_type:
            named = field.enum_type.values_by_number.get(value)
            return named.name if named else str(value)
        if not field.message_type:
            return value
        return as_fields(value) if hasattr(value, "DESCRIPTOR") else list(map(as_fields, value))

    return {
        each.name: plain(each, getattr(message, each.name)) for each in message.DESCRIPTOR.fields
    }
