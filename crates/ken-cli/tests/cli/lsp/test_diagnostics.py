from lsprotocol import types

from editor import Editor
from samples import MODELS


async def test_faults_come_and_go_with_unsaved_edits(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS})
    await editor.check("import models\nimport math\na = models.App {nmae = 'a'}", [
        "2 unused-import import math",
        "3 unknown-attribute nmae",
    ])
    assert editor.latest("main.k").diagnostics[1].message == "`App` has no attribute `nmae`\ndid you mean `name`?"
    await editor.check("import models\na = models.App {name = 1}", ["2 type-mismatch 1"])
    [related] = editor.latest("main.k").diagnostics[0].related_information
    assert editor.show(related.location) == "models/app.k:8 str"
    await editor.check("import models\na = models.App {name = 'a'}", [])


async def test_broken_code_is_still_checked_and_causes_no_echoes(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS})
    for text, expected in [
        ("a = models.App {\n    name =\n    prots = []\n}\nb = a.name", ["3 syntax", "4 unknown-attribute prots"]),
        ("a = models.App {\n    main = {numbr = 1}\nb = a.name", ["2 syntax {", "3 unknown-attribute numbr"]),
        ("a = models.App {\n    name = 'a\n}\nb = a.nme", ["3 bad-string '", "5 unknown-attribute nme"]),
        ("a = models.App ; 3\nb = a + c", ["2 syntax ;", "3 unknown-name c"]),
        ("schema S:\n    a: ! models.App\n    b: int\ns = S {a = 1, b = ''}", ["3 syntax !", "5 type-mismatch ''"]),
    ]:
        await editor.check("import models\n" + text, expected)


async def test_places_hold_however_the_file_is_saved(editor: Editor) -> None:
    for mark, line_end in [("", "\n"), ("\ufeff", "\r\n")]:
        text = f"{mark}a = ['😀é', one]{line_end}b = ['😀', two]{line_end}"
        await editor.check(text, ["1 unknown-name one", "2 unknown-name two"])


async def test_a_burst_of_edits_ends_in_the_right_state(editor: Editor) -> None:
    editor.type("a = ['😀', ]\r\n")
    for column in range(11, 311):
        place = types.Range(types.Position(0, column), types.Position(0, column))
        editor.change("main.k", types.TextDocumentContentChangePartial(place, "x"))
    editor.texts["main.k"] = f"a = ['😀', {'x' * 300}]\r\n"
    await editor.expect_faults([f"1 unknown-name {'x' * 300}"], version=editor.version)


async def test_open_files_follow_each_other_and_the_disk(editor: Editor) -> None:
    editor.write({"lib/a.k": "one = 1\n"})
    await editor.check("import lib\nx = lib.two", ["2 unknown-name two"])
    editor.type("two = 2\n", "lib/unsaved.k")
    await editor.expect_faults([])
    editor.close("lib/unsaved.k")
    await editor.expect_faults(["2 unknown-name two"])
    editor.write({"lib/a.k": "two: int = ''\n"})
    editor.tell_of_disk("lib/a.k")
    await editor.expect_faults([])
    await editor.expect_faults(["1 type-mismatch ''"], "lib/a.k")
    editor.close("main.k")
    await editor.expect_faults([], "lib/a.k")
    assert [it.method for it in editor.registrations] == ["workspace/didChangeWatchedFiles"]


async def test_a_file_is_checked_with_its_package(editor: Editor) -> None:
    editor.write({"lib/a.k": "one = 1\n", "lib/a_test.k": "helper = 1\n", "base/b.k": "two = 2\n"})
    await editor.check("import base\nx = one + base.two + helper", ["2 unknown-name helper"], "lib/b.k")
    await editor.check("test_x = lambda {\n    assert x == one + helper\n}", [], "lib/b_test.k")
    await editor.check("import ...base\nx = base.two", [], "not/yet/made.k")
    await editor.check("import base\nx = base.two + one", ["2 unknown-name one"], "untitled:Untitled-1")


async def test_entries_of_a_profile_or_settings_are_one_program(editor: Editor) -> None:
    editor.write({
        "kcl.mod": '[package]\nname = "app"\n[profile]\nentries = ["base/a.k", "parts/b.k"]\n',
        "dev/kcl.yaml": "kcl_cli_configs:\n  files: [../base/a.k, main.k]\n",
        "base/a.k": "one = 1\n",
        "parts/b.k": "",
        "dev/main.k": "",
    })
    for name in ["parts/b.k", "dev/main.k"]:
        await editor.check("x = one + two", ["1 unknown-name two"], name)
    (editor.root / "kcl.mod").unlink()
    editor.write({"kcl.yaml": "kcl_cli_configs:\n  files: [base/a.k, parts/b.k]\n"})
    await editor.check("x = one", [], "parts/b.k")


async def test_programs_that_only_share_a_folder_are_checked_apart(editor: Editor) -> None:
    editor.write({"other.k": "a = 1\nb = 2\nshared = 3\n"})
    await editor.check("a = 2\nb = 3", ["1 separate-programs a"])
    await editor.check("a = shared", [])
    await editor.expect_faults(["1 immutable a"], "other.k")


async def test_a_faulty_manifest_is_shown_and_the_rest_goes_on(editor: Editor) -> None:
    editor.write({"kcl.mod": "[package]\nname = \n", "models/app.k": MODELS})
    text = "import k8s\nimport models\nx = k8s.A\na = models.App {nme = ''}"
    await editor.check(text, ["1 bad-manifest", "4 unknown-attribute nme"])
    assert [it.range.start.line for it in editor.latest("kcl.mod").diagnostics] == [1]
    editor.write({"kcl.mod": '[package]\nname = "app"\n'})
    editor.tell_of_disk("kcl.mod")
    await editor.expect_faults([], "kcl.mod")


async def test_a_missing_dependency_is_one_fault_and_is_not_fetched(editor: Editor) -> None:
    editor.write({"kcl.mod": '[dependencies]\nlib = { oci = "oci://127.0.0.1:1/lib", tag = "1.0.0" }\n'})
    await editor.check("import lib.net as n\na = n.port\nb: n.Port = {}", ["1 unknown-package import lib.net as n"])
    assert "not installed" in editor.latest("main.k").diagnostics[0].message
    assert [it.name for it in editor.root.parent.rglob("*") if it != editor.root] == ["kcl.mod"]
    editor.write({"../store/lib_1.0.0/net/a.k": "port = 1\nschema Port:\n    number?: int\n"})
    editor.tell_of_disk("kcl.mod.lock")
    await editor.expect_faults([])


async def test_extreme_texts_are_faults_and_no_more(editor: Editor) -> None:
    await editor.check("a = " + "[" * 50_000, ["1 nesting-too-deep ["])
    editor.type("".join(f"a{number} = nothing\n" for number in range(2000)))
    await editor.expect_faults([f"{line} unknown-name nothing" for line in range(1, 201)], version=editor.version)
    await editor.check("", [])


async def test_a_huge_package_is_read_only_for_a_file_that_needs_it(editor: Editor) -> None:
    editor.write({"big/a.k": f'"""{"x" * 3_000_000}"""\none: int = ""\n'})
    await editor.check("two = 2", [], "big/b.k")
    assert editor.latest("big/a.k") is None
    await editor.check("two = one", [], "big/b.k")
    await editor.expect_faults(['2 type-mismatch ""'], "big/a.k")


async def test_an_edit_leaves_unrelated_files_alone(editor: Editor) -> None:
    editor.type("one = 1", "lib/a.k")
    await editor.check("import lib\nx = lib.one", [])
    await editor.check("y = 1", [], "zone/b.k")
    editor.published.clear()
    editor.type("two = 2", "lib/a.k")
    await editor.expect_faults(["2 unknown-name one"])
    assert editor.latest("zone/b.k") is None
