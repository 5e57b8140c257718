"""on_reference.py KEN XR OBSERVED: reference KCL makes of bundle/composition.yaml what ken makes of ./function."""

import json
import subprocess
import sys
from pathlib import Path

import kcl_lib.api as kcl
import yaml

KEY = "crossplane.io/composition-resource-name"

ken, xr, observed = sys.argv[1:]
ocds = {
    resource["metadata"]["annotations"][KEY]: {"Resource": resource, "ConnectionDetails": {"username": "YXBw"}}
    for resource in yaml.safe_load_all(Path(observed).read_text())
    if KEY in resource["metadata"].get("annotations", {})
}
params = json.dumps({"oxr": yaml.safe_load(Path(xr).read_text()), "ocds": ocds}, sort_keys=True)

composition = yaml.safe_load(Path("bundle/composition.yaml").read_text())
code = composition["spec"]["pipeline"][0]["input"]["spec"]["source"]
arguments = [kcl.Argument(name="params", value=params)]
result = kcl.API().exec_program(kcl.ExecProgramArgs(k_filename_list=["prog.k"], k_code_list=[code], args=arguments))
if result.err_message:
    sys.exit(result.err_message)

command = [ken, "run", "function", "--format", "json", "-D", f"params={params}"]
expected = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
found = json.loads(result.json_result)
if found != expected or not expected["items"]:
    sys.exit(f"reference KCL gives\n{found}\nand ken\n{expected}")
