from editor import Editor

HEAD = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  pipeline:
    - input: {apiVersion: krm.kcl.dev/v1alpha1, kind: KCLInput, spec: {source: ./function}}
    - input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
"""
NAME = "composition.yaml"


def with_code(*lines: str, more: str = "") -> str:
    return HEAD + "          source: |\n" + "".join(f"            {line}\n" for line in lines) + more


async def test_faults_in_inline_code_show_at_their_place_in_the_yaml(editor: Editor) -> None:
    code = ["params = option('params')", "", "seen = ['é😀', params.ocsd]", "items = [missing]"]
    expected = ["13 unknown-attribute ocsd", "14 unknown-name missing"]
    await editor.check(with_code(*code), expected, NAME)
    await editor.check(with_code(*code).replace("\n", "\r\n"), expected, NAME)
    await editor.check(with_code("items = []"), [], NAME)
    quoted = 'source: "a = 1\\nitems = [b]"'
    await editor.check(f"{HEAD}          {quoted}\n", [f"10 unknown-name           {quoted}"], NAME)


async def test_inline_code_sees_no_file_beside_it_but_may_have_dependencies(editor: Editor) -> None:
    editor.write({"k8s.k": "a = 1\n"})
    code = ["import k8s", "items = [k8s.a]"]
    await editor.check(with_code(*code), ["11 unknown-package import k8s"], NAME)
    await editor.check(with_code(*code, more='          dependencies: k8s = "1.31"\n'), [], NAME)


async def test_params_are_completed_in_files_and_in_inline_code(editor: Editor) -> None:
    assert {"oxr", "ocds", "ctx"} <= set(await editor.labels("a = option('params').‸"))
    code = with_code("params = option('params')", "a = params.ocds['db'].‸")
    assert set(await editor.labels(code, NAME)) == {"Resource", "ConnectionDetails"}
    assert await editor.definition(with_code("size = 1", "a = si‸ze"), NAME) == [f"{NAME}:11 size"]
    assert await editor.labels(code.replace("‸", "").replace("kind: C", "kind: ‸C"), NAME) == []
