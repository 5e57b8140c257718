import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from editor import Editor, edited
from samples import MODELS

WITH_LIB = '[package]\nname = "app"\n[dependencies]\nlib = { path = "../lib" }\n'


async def test_definitions_in_a_dependency(editor: Editor) -> None:
    editor.write({"kcl.mod": WITH_LIB, "../lib/app.k": "\ufeff" + MODELS.replace("\n", "\r\n")})
    assert await editor.definition("import lib\na = lib.Po‸rt {}") == ["../lib/app.k:1 Port"]
    assert await editor.definition("import lib\na = lib.App {\n    ports = [{num‸ber =") == ["../lib/app.k:3 number"]
    assert await editor.definition("import lib\na = l‸ib.App {}") == ["main.k:1 import lib"]
    assert await editor.definition("import l‸ib") == ["../lib/app.k:1 "]
    assert await editor.definition("a = le‸n([])") == []


async def test_definitions_of_locals_keys_and_union_members(editor: Editor) -> None:
    assert await editor.definition("a = 1\nf = lambda a {\n    ‸a\n}") == ["main.k:2 a"]
    assert await editor.definition("broken = [{\nd = {key = 1}\nx = d.k‸ey") == ["main.k:2 key"]
    text = "schema A:\n    n: int\nschema B:\n    n: int\nx: A | B = {‸n = 1}"
    assert await editor.definition(text) == ["main.k:2 n", "main.k:4 n"]


async def test_a_folder_opened_through_a_link_keeps_its_name(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS})
    link = editor.root.with_name("link")
    link.symlink_to(editor.root)
    linked = Editor(editor.ken, link)
    await linked.start("neovim")
    assert await linked.definition("import models\na = models.Ap‸p {}") == ["models/app.k:7 App"]
    await linked.stop()


async def test_references_across_the_project(editor: Editor) -> None:
    editor.write({
        "models/app.k": MODELS,
        "models/app_test.k": "test_a = lambda {\n    Port {number = 1}\n}\n",
        "dev/main.k": "import models as m\na = m.App {\n    ports = [{number = 1}]\n}\nn = a.main.number\n",
        "other/main.k": "schema Port:\n    number: int\np = Port {number = 1}\n",
        "apart/kcl.mod": '[dependencies]\napp = { path = ".." }\n',
        "apart/main.k": "import app.models\np = models.Port {number = 1}\n",
    })
    editor.type("import models\np: models.Port = {\n    number =", "unsaved.k")
    uses = ["apart/main.k:2", "dev/main.k:3", "dev/main.k:5", "models/app_test.k:2", "unsaved.k:3"]
    found = await editor.references(MODELS.replace("number", "num‸ber"), "models/app.k", with_definition=False)
    assert found == [f"{place} number" for place in uses]
    uses = ["apart/main.k:2", *(f"models/app.k:{line}" for line in [1, 10, 9]), "models/app_test.k:2", "unsaved.k:2"]
    found = await editor.references("import models\np: models.Po‸rt = {}", "unsaved.k")
    assert found == [f"{place} Port" for place in uses]
    assert await editor.references("a = 1\nf = lambda ‸a {\n    '${a}'\n}") == ["main.k:2 a", "main.k:3 a"]


async def test_rename(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS, "dev/main.k": "import models\np: models.Port = {}\nPort = 1\n"})
    assert await editor.rename("import models\np = models.Po‸rt {}", "Socket") == {
        "main.k": "import models\np = models.Socket {}",
        "dev/main.k": "import models\np: models.Socket = {}\nPort = 1\n",
        "models/app.k": MODELS.replace("Port", "Socket"),
    }
    for marked, new, expected in [
        ("_a‸ = 1\nb = {k = '${_a}'}\n_a += 1", "_n", "_n = 1\nb = {k = '${_n}'}\n_n += 1"),
        ("f = lambda a‸ {{a = a}}\ng = lambda a {a}", "n", "f = lambda n {{a = n}}\ng = lambda a {a}"),
        ("x = [i‸ for i in [1] if i]", "n", "x = [n for n in [1] if n]"),
    ]:
        assert await editor.rename(marked, new) == {"main.k": expected}


async def test_rename_refuses_what_could_change_the_meaning(editor: Editor) -> None:
    editor.write({"kcl.mod": WITH_LIB, "../lib/app.k": MODELS})
    editor.type(MODELS, "../lib/app.k")
    for marked, new, reason in [
        ("schema S:\n    a‸: int", "b", "attributes and keys"),
        ("import lib\na = lib.Ap‸p {}", "B", "outside the project"),
        ("a‸ = 1\nb = 2", "b", "in use already"),
        ("a‸ = 1\nb = len([])", "len", "in use already"),
        ("a‸ = 1", "for", "keyword"),
        ("a‸ = 1", "_a", "must stay"),
        ("a‸ = 1\nb = {a}", "n", "more than one thing"),
        ("a‸ = 1\nb = {a = 2, c = a}", "n", "more than one thing"),
        ("a‸ = 1\nf = lambda {\n    a = a + 1\n}", "n", "more than one thing"),
        ("a = 1\nf = lambda {\n    a‸ = a + 1\n}", "n", "more than one thing"),
        ("f = lambda a‸ {a}\nx = f(a=1)", "n", "more than one thing"),
        ("a‸ = 1\nb = ! a", "n", "syntax error"),
    ]:
        with pytest.raises(JsonRpcException, match=reason):
            await editor.rename(marked, new)


async def test_rename_refuses_to_break_a_program_that_shares_an_entry(editor: Editor) -> None:
    settings = "kcl_cli_configs:\n  files: [main.k, ../base/base.k]\n"
    editor.write({"base/base.k": "out = env\n", "dev/kcl.yaml": settings, "prod/kcl.yaml": settings})
    editor.write({"dev/main.k": "env = 1\n", "prod/main.k": "env = 2\n"})
    with pytest.raises(JsonRpcException, match="more than one thing"):
        await editor.rename("env‸ = 1\n", "stage", "dev/main.k")


async def test_symbols(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS, "vendor/lib/app.k": MODELS, ".hidden/app.k": MODELS})
    document, _ = editor.type("schema Part:\n    a: int\n    b:\ntype T = int\nif True:\n    _c = {\nf = lambda {1}")
    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
    listed = [(it.name, types.SymbolKind(it.kind).name, [child.name for child in it.children or []]) for it in symbols]
    assert listed == [
        ("Part", "Struct", ["a", "b"]),
        ("T", "TypeParameter", []),
        ("_c", "Variable", []),
        ("f", "Function", []),
    ]
    found = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("prt"))
    assert [editor.show(it.location) for it in found] == ["main.k:1 Part", "models/app.k:1 Port"]


async def test_formatting_keeps_the_line_ends_and_the_mark(editor: Editor) -> None:
    async def formatted(text: str) -> str:
        params = types.DocumentFormattingParams(editor.type(text)[0], types.FormattingOptions(4, True))
        return edited(text, await editor.client.text_document_formatting_async(params) or [])

    assert await formatted("a = 1\nb=['😀',2] # why\nc = 3") == "a = 1\nb = ['😀', 2] # why\nc = 3\n"
    assert await formatted("\ufeffa=1\r\nb = 2\r\n") == "\ufeffa = 1\r\nb = 2\r\n"
    assert await formatted("a=[") == "a=["
