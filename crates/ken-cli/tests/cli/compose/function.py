"""A function on Crossplane's own SDK stubs. It serves the API version in its argument, and prints its port."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as api


def run_function(request: api.RunFunctionRequest, _: grpc.ServicerContext) -> api.RunFunctionResponse:
    response = api.RunFunctionResponse(desired=request.desired, context=request.context)
    action = request.input["action"]
    if action == "hang":
        threading.Event().wait()
    if action == "raise":
        raise RuntimeError("broken")
    password = request.credentials["db"].credential_data.data["password"].decode()
    if action == "fail":
        response.results.add(severity=api.SEVERITY_FATAL, message=f"no login with {password}")
    response.results.add(severity=api.SEVERITY_WARNING, message="careful")
    response.conditions.add(type="Called", status=api.STATUS_CONDITION_TRUE, reason="Yes")
    response.conditions.add(type="Ready", status=api.STATUS_CONDITION_TRUE, reason="Forged")
    response.requirements.schemas["xr"].CopyFrom(api.SchemaSelector(api_version="example.com/v1", kind="XApp"))
    data = response.desired.resources["a"].resource["data"]
    data["length"] = len(password) if action == "spoil" else str(len(password))
    data["schema"] = " ".join(sorted(dict(request.required_schemas["xr"].openapi_v3.items()).get("required", [])))
    return response


handler = grpc.unary_unary_rpc_method_handler(
    run_function, api.RunFunctionRequest.FromString, api.RunFunctionResponse.SerializeToString
)
service = f"apiextensions.fn.proto.{sys.argv[1]}.FunctionRunnerService"
server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(service, {"RunFunction": handler})])
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(port, flush=True)
server.wait_for_termination()
