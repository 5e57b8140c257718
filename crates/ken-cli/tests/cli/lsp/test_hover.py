from lsprotocol import types

from editor import Editor
from samples import CRD, MODELS


def shown(code: str, doc: str = "") -> str:
    return f"```kcl\n{code}\n```" + (doc and f"\n\n{doc}")


async def test_the_docs_of_a_crd(editor: Editor) -> None:
    editor.write({"shop.yaml": CRD})
    editor.run("import", "shop.yaml", "-o", ".")
    start = "import models.v1\nshop = v1."
    assert await editor.hover(start + "Sh‸op {}") == shown("schema Shop", "A shop sells things.")
    pay = shown('$type?: "Cash" | "Card"', "How customers pay.")
    assert await editor.hover(start + "Shop {\n    spec.tills = [{ty‸pe = ") == pay
    assert await editor.hover(start + "Shop {}\nx = shop.spec.tills[0].type‸") == pay
    assert await editor.hover(start + "Shop {spec.tills = [{limits.‸daily = 1}]}") == shown("daily?: int = 10")
    as_text = "Such as \\*.example.com or \\<name>, see `a_b<c>`.\nfilter: not an attribute !\\[x](y)"
    assert await editor.hover(start + "Shop {spec.ho‸st = ''}") == shown("host?: str", as_text)


async def test_comments_variables_and_lambdas(editor: Editor) -> None:
    editor.write({"models/app.k": MODELS})
    protocol = shown('protocol?: "TCP" | "UDP"', "What is spoken on it.")
    assert await editor.hover("import models\np = models.Port {pro‸tocol = 'TCP'}") == protocol
    assert await editor.hover("# In euros.\nprice = 1.5\nx = pri‸ce") == shown("price: float", "In euros.")
    text = 'f = lambda a: int, b = 1 {\n    """Adds."""\n    a + 1\n}\nx = ‸f(1)'
    assert await editor.hover(text) == shown("f(a: int, b = 1) -> int", "Adds.")
    assert await editor.hover("x = [i‸ for i in ['a']]") == shown("i: str")
    assert await editor.hover("x = 1‸0") is None


async def test_built_ins(editor: Editor) -> None:
    assert await editor.hover("x = 'a'.cha‸rs()") == shown("chars() -> [str]", "The characters, one to an item.")
    assert (await editor.hover("x = le‸n([])")).startswith("```kcl\nlen(")
    assert "gcd(a: int, b: int) -> int\n```\n\nThe" in await editor.hover("import math\nx = math.g‸cd(1, 2)")
    assert (await editor.hover("import ma‸th")).startswith("```kcl\nimport math\n```\n\n")
    assert "ken refuses it" in await editor.hover("import datetime\nx = datetime.n‸ow()")
    assert await editor.hover("len = 1\nx = le‸n") == shown("len: int")


async def test_signatures(editor: Editor) -> None:
    async def active(marked: str) -> tuple[str, str] | None:
        at = editor.type("f = lambda a: int, b: str = '' -> int {a}\nschema S[size: int]:\n    c?: int\nx = " + marked)
        answer = await editor.client.text_document_signature_help_async(types.SignatureHelpParams(*at))
        if answer is None:
            return None
        [signature] = answer.signatures
        start, end = signature.parameters[answer.active_parameter].label
        return signature.label.split("(")[0], signature.label[start:end]

    assert await active("f(‸") == ("f", "a: int")
    assert await active("f(1‸)") == ("f", "a: int")
    assert await active("f(1, ‸)") == ("f", "b: str")
    assert await active("f(b=‸)") == ("f", "b: str")
    assert await active("f(abs(1), 'a‸')") == ("f", "b: str")
    assert await active("f('{}'.format(1, 2, ‸))") == ("format", "*args")
    assert await active("S(‸) {}") == ("S", "size: int")
    assert await active("f(1)‸") is None
