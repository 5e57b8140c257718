from editor import Editor
from samples import CRD, MODELS

AFTER_DOT = ["tills", "byCity", "filter", "host", "open"]
SPEC = [*AFTER_DOT, "x-zone"]
TILL = ["limits", "type"]
SHOP = "import models.v1\nshop = v1.Shop {\n"


def generate(editor: Editor) -> None:
    editor.write({"shop.yaml": CRD})
    editor.run("import", "shop.yaml", "-o", ".")


async def test_attributes_in_nested_blocks_of_a_generated_schema(editor: Editor) -> None:
    generate(editor)
    for body, expected in [
        ("    spec = {‸}\n}", SPEC),
        ("    spec: {\n        ho‸\n    }\n}", SPEC),
        ("    spec = {\n‸\n    }\n}", SPEC),
        ("    spec.‸\n}", AFTER_DOT),
        ("    spec.ti‸lls = []\n}", AFTER_DOT),
        ("    spec = {host = 'a', ‸, open = True}\n}", ["tills", "byCity", "filter", "x-zone"]),
        ("    spec.host = 'a'\n    spec.‸\n}", ["tills", "byCity", "filter", "open"]),
        ("    spec.tills = [{type = 'Cash'}, {‸}]\n}", TILL),
        ("    spec.tills += [{limits.‸}]\n}", ["daily"]),
        ("    spec.tills[0] = {‸}\n}", TILL),
        ("    spec.tills[0].‸\n}", TILL),
        ("    spec.tills = [{‸} for n in range(2)]\n}", TILL),
        ("    spec.tills = [if True: {‸}]\n}", TILL),
        ("    spec.byCity.oslo = {‸}\n}", ["staff"]),
        ("    spec.byCity = {c: {‸} for c in ['a']}\n}", ["staff"]),
        ("    spec = {\n        if True:\n            ‸\n    }\n}", SPEC),
        ("    spec = {\n        if‸\n    }\n}", SPEC),
        ("}\nother = shop | {spec = {‸}}", SPEC),
    ]:
        assert await editor.labels(SHOP + body) == expected, body


async def test_code_that_is_half_typed_or_unclosed(editor: Editor) -> None:
    generate(editor)
    for body, expected in [
        ("    spec = {\n        ‸", SPEC),
        ("    spec = {tills = [{‸", TILL),
        ("    spec = {\n        tills = [{\n            ‸\n}\nnext = 1\n", TILL),
        ("    spec = {\n        tills = [{‸]\n    }\n}", TILL),
        ("    metadata.name =\n    spec.tills = [{‸}]\n}", TILL),
        ("    metadata.name = 'open\n    spec.tills = [{‸}]\n}", TILL),
        ("    spec.tills = [{‸}]\n    metadata.name = ; ) 1.2.3\n}", TILL),
        ("    spec.tills = [{‸}]\n    if a ==\n}\nschema\n", TILL),
    ]:
        assert await editor.labels(SHOP + body) == expected, body


async def test_enum_values(editor: Editor) -> None:
    generate(editor)
    assert (await editor.labels(SHOP + "    spec.tills = [{type = ‸"))[:2] == ['"Cash"', '"Card"']
    assert (await editor.labels(SHOP + "    spec.open = ‸\n}"))[:2] == ["True", "False"]
    assert (await editor.labels(SHOP + "}\nx = shop.spec.tills[0].type == ‸"))[:2] == ['"Cash"', '"Card"']
    for typed, label, result in [
        ("Ca‸}]", '"Card"', '"Card"}]'),
        ('"‸"}]', "Card", '"Card"}]'),
        ("'Ca‸sh'}]", "Card", "'Card'}]"),
        ('"C‸}]', "Card", '"Card"}]'),
    ]:
        start = SHOP + "    spec.tills = [{type = "
        assert await editor.accept(start + typed, label) == start + result


async def test_keys_are_spelt_so_that_they_parse(editor: Editor) -> None:
    generate(editor)
    for typed, label, result in [
        ("{fi‸}", "filter", "{$filter}"),
        ("{$fi‸}", "filter", "{$filter}"),
        ("{x‸}", "x-zone", '{"x-zone"}'),
        ('{"x‸"}', "x-zone", '{"x-zone"}'),
        ("{host = '😀', tills = [{t‸", "type", "{host = '😀', tills = [{type"),
    ]:
        assert await editor.accept(SHOP + "    spec = " + typed, label) == SHOP + "    spec = " + result


async def test_items_tell_the_type_and_the_docs(editor: Editor) -> None:
    generate(editor)
    item = (await editor.items(SHOP + "    spec.tills = [{‸"))[1]
    assert (item.detail, item.documentation.value) == ('"Cash" | "Card"', "How customers pay.")
    assert (await editor.items(SHOP + "    spec.‸"))[0].detail.endswith("(required)")


async def test_a_union_is_narrowed_by_the_keys_so_far(editor: Editor) -> None:
    start = 'schema Git:\n    kind: "git"\n    ref?: str\nschema Oci:\n    kind: "oci"\n    tag?: str\nx: Git | Oci = '
    assert await editor.labels(start + "{‸}") == ["kind", "ref", "tag"]
    assert await editor.labels(start + '{kind = "oci", ‸}') == ["tag"]
    assert await editor.labels(start + '{ref = "a", kind = "‸"}') == ["git"]
    assert await editor.labels(start + '{kind = "‸"}') == ["git", "oci"]
    assert await editor.labels(start + "{}\ny = x.‸") == ["kind", "ref", "tag"]


async def test_names_members_methods_and_types(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS + "_hidden = 1\n", "other.k": "beside = 1\n"})
    start = "import models\nimport datetime\napp = models.App {name = 'a'}\n"
    assert await editor.labels(start + "x = models.‸") == ["App", "Port"]
    assert await editor.labels(start + "x = app.‸") == ["main", "name", "ports"]
    assert await editor.labels(start + "x = [p?.‸ for p in app.ports]") == ["number", "protocol"]
    assert await editor.labels(start + 'x = "${app.main.‸}"') == ["number", "protocol"]
    assert await editor.labels(start + 'x = "${app.main.‸"') == ["number", "protocol"]
    assert await editor.labels(start + "d = {b = 1, a = 2}\nx = d.‸") == ["a", "b"]
    assert await editor.labels(start + "schema S:\n    port: models.‸") == ["App", "Port"]
    assert await editor.labels(start + "f = lambda a: models.App {\n    b = a.main\n    b.‸") == ["number", "protocol"]
    assert await editor.labels(start + "f = lambda a: models.Port {a}\nx = f({‸})") == ["number", "protocol"]
    assert (await editor.labels(start + "x = models.App {main = ‸}"))[0] == "models.Port"
    assert "startswith" in await editor.labels(start + "x = app.name.‸")
    assert "now" not in await editor.labels(start + "x = datetime.‸")
    assert "default=" in await editor.labels(start + "x = option('a', type='int', ‸)")
    assert {"S", "models", "str"} <= set(await editor.labels(start + "schema S:\n    a: [‸]"))
    lambdas = "f = lambda arg {\n    local = 1\n    [‸ for item in []]\n}\ng = lambda no {no}"
    names = await editor.labels(start + lambdas)
    assert names[:3] == ["item", "local", "arg"]
    assert {"app", "beside", "g", "models", "len", "None"} <= set(names) and "no" not in names


async def test_nothing_is_offered_in_comments_texts_and_numbers(editor: Editor) -> None:
    for text in ["a = 1 # ‸", "a = 'text ‸'", "a = 'text'‸", "a = 1‸", "a = 1.‸", 'schema S:\n    """Docs.‸"""']:
        assert await editor.labels(text) == [], text


async def test_imports(editor: Editor) -> None:
    manifest = '[package]\nname = "app"\n[dependencies]\nmy-lib = { path = "../lib" }\n'
    editor.write({"kcl.mod": manifest, "../lib/net/a.k": "", "models/app.k": "", "models/app_test.k": ""})
    assert {"models", "my_lib", "regex"} <= set(await editor.labels("import ‸"))
    assert await editor.labels("import my_lib.‸") == ["net"]
    assert await editor.labels("import .models.a‸") == ["app"]
    assert await editor.labels("import ..models.‸", "deep/new.k") == ["app"]
    assert await editor.accept("import mod‸ as m", "models") == "import models as m"


async def test_a_long_list_is_cut_to_what_matches(editor: Editor) -> None:
    start = "schema S:\n" + "".join(f"    a{number}?: int\n" for number in range(900))
    assert await editor.labels(start + "s = S {a899‸}") == ["a899"]
    assert len(await editor.labels(start + "s = S {‸}")) == 500
