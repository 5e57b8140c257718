"""Runs each program that is named on reference KCL, and prints a JSON list of [succeeded, text]."""

import json
import os
import sys

import kcl_lib.api as kcl


def run(api: kcl.API, file: str) -> tuple[bool, str]:
    try:
        result = api.exec_program(kcl.ExecProgramArgs(work_dir=os.getcwd(), k_filename_list=[file]))
    except Exception as error:  # The library raises plain Exception for compile errors.
        return False, str(error)
    return not result.err_message, result.err_message or result.yaml_result


api = kcl.API()
json.dump([run(api, os.path.abspath(file)) for file in sys.argv[1:]], sys.stdout)
