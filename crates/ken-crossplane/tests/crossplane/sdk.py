"""Calls the function with the stubs of Crossplane's Python SDK: sdk.py PLAIN_ADDRESS MTLS_ADDRESS.

The working directory holds ca.crt, and the folders `client` and `stranger` with a certificate each.
"""

import sys
from pathlib import Path
from types import ModuleType

import grpc
from crossplane.function import resource
from crossplane.function.proto.v1 import run_function_pb2 as v1
from crossplane.function.proto.v1 import run_function_pb2_grpc as v1_stubs
from crossplane.function.proto.v1beta1 import run_function_pb2 as v1beta1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as v1beta1_stubs

SOURCE = """
_p = option("params")
_meta = "meta.krm.kcl.dev/v1alpha1"
items = [
    {kind = "Disk", metadata = {name = "disk", annotations = {"krm.kcl.dev/ready" = "True"}}, size = _p.oxr.size // 2}
    {apiVersion = _meta, kind = "CompositeConnectionDetails", data = _p.ocds.db.ConnectionDetails}
    {apiVersion = _meta, kind = "Context", data.seen = typeof(_p.oxr.size)}
    {apiVersion = _meta, kind = "Events", events = [{event.message = "made"}]}
    {apiVersion = _meta, kind = "Conditions", conditions = [{condition = {type = "Made", status = "True"}}]}
    {apiVersion = _meta, kind = "RequiredResources", requirements.net = {kind = "Network", name = "main"}}
]
"""
OPTIONS = [("grpc.enable_http_proxy", 0)]


def call(channel: grpc.Channel, messages: ModuleType, stubs: ModuleType) -> None:
    request = messages.RunFunctionRequest(meta=messages.RequestMeta(tag="sdk"))
    request.input.update({"spec": {"source": SOURCE}})
    request.observed.composite.resource.update({"apiVersion": "example.org/v1", "kind": "XShop", "size": 10.0})
    request.observed.resources["db"].connection_details["key"] = b"\x00\xff"
    request.desired.resources["earlier"].resource.update({"kind": "Earlier", "ratio": 0.5})
    response = stubs.FunctionRunnerServiceStub(channel).RunFunction(request, timeout=120)

    assert (response.meta.tag, response.meta.ttl.seconds) == ("sdk", 60), response
    assert [(result.severity, result.message) for result in response.results] == [(v1.SEVERITY_NORMAL, "made")], response
    disk = response.desired.resources["disk"]
    assert (disk.resource["size"], disk.ready) == (5, v1.READY_TRUE), response
    assert response.desired.resources["earlier"] == request.desired.resources["earlier"], response
    assert response.desired.composite.connection_details["key"] == b"\x00\xff", response
    assert resource.struct_to_dict(response.context) == {"seen": "int"}, response
    assert (response.conditions[0].type, response.conditions[0].status) == ("Made", v1.STATUS_CONDITION_TRUE), response
    assert response.requirements.resources["net"].match_name == "main", response


def secure(address: str, identity: str | None) -> grpc.Channel:
    own = [Path(identity, name).read_bytes() for name in ["tls.key", "tls.crt"]] if identity else []
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(Path("ca.crt").read_bytes(), *own), OPTIONS)


def main() -> None:
    plain, mtls = sys.argv[1:]
    for channel in [grpc.insecure_channel(plain, OPTIONS), secure(mtls, "client")]:
        call(channel, v1, v1_stubs)
        call(channel, v1beta1, v1beta1_stubs)
    strangers = {
        "no certificate": secure(mtls, None),
        "another authority's certificate": secure(mtls, "stranger"),
        "no TLS": grpc.insecure_channel(mtls, OPTIONS),
    }
    for what, channel in strangers.items():
        try:
            call(channel, v1, v1_stubs)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error
        else:
            sys.exit(f"a client with {what} was served")


main()
