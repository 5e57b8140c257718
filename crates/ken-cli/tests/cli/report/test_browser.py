"""Uses reports as a reader would, in Chromium and Firefox."""

import base64
import csv
import io
import subprocess
from pathlib import Path

import browsers
import pypdf
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

HERE = Path(__file__).parent
ROOT = HERE.parents[4]
AXE = ROOT / ".tools/node/node_modules/axe-core/axe.min.js"
MARKUP = "</script></noscript></tr><img src=x onerror=alert(1)>\"'&amp; <!-- **bold**"
FORMULA = '=HYPERLINK("x"),1'
APPS = 60


@pytest.fixture(scope="session")
def pages(request, report, tmp_path_factory):
    def example(name):
        page = tmp_path_factory.mktemp(name) / "report.html"
        subprocess.run(
            [request.config.getoption("ken"), "report", "-o", page], cwd=ROOT / "examples" / name, check=True
        )
        return page

    # With so many rows, markup lands both in those that a browser parses at once and in those that wait.
    grants = [
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": FORMULA if number == 0 else f"grant-{number}"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "User", "name": MARKUP}],
        }
        for number in range(25)
    ]
    return {
        "shop": report((HERE / "shop.k").read_text()),
        "risky": report((HERE / "risky.k").read_text(), "--allow-unknown-kinds"),
        "large": report((HERE / "fleet.k").read_text(), "-D", f"apps={APPS}"),
        "hostile": report(grants),
        "platform": example("intent-platform"),
        "targets": example("fleet"),
    }


@pytest.fixture(scope="session", params=browsers.NAMES)
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with browsers.start(request.param, downloads) as driver:
        errors = []
        driver.script.add_javascript_error_handler(errors.append)
        yield driver, downloads, errors


@pytest.fixture
def reader(browser, pages):
    driver, downloads, errors = browser
    errors.clear()
    yield Reader(driver, pages, downloads)
    # Firefox tells of the script that one test has the page refuse.
    assert [error.text for error in errors if "blocked an inline script" not in error.text] == []


class Reader:
    def __init__(self, driver, pages, downloads):
        self.driver, self.pages, self.downloads = driver, pages, downloads
        self.run = driver.execute_script

    def open(self, name, width=1200):
        browsers.resize(self.driver, width, 740)
        self.driver.get(self.pages[name].as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", self.find(selector))
        self.find(selector).click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, words):
        self.run("search.value = arguments[0].slice(0, -1); search.focus()", words)
        self.press(Keys.END, words[-1])

    def texts(self, selector):
        """The words of each element that can be seen."""
        script = """const all = [...document.querySelectorAll(arguments[0])];
            return all.filter(it => it.checkVisibility()).map(it => it.innerText)"""
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def wait_for_closed_panel(self):
        self.wait_until(lambda: self.run("return !document.querySelector('dialog').open && location.hash === ''"))

    def printed(self):
        pdf = pypdf.PdfReader(io.BytesIO(base64.b64decode(self.driver.print_page())))
        return "".join("".join(page.extract_text() for page in pdf.pages).split())


def test_search_takes_names_keys_and_store_paths(reader):
    reader.open("platform")
    for words, section, row in [
        ("payments/billing", "programs", "payments/billing program"),
        ("STRIPE_KEY", "secrets", "payments/publishable-key"),
        ("shop/orders-database", "secrets", "DATABASE_URL"),
        ("database", "secrets", "shop/orders program"),
        ("internet", "exposure", "possibly the whole internet"),
    ]:
        reader.search(words)
        rows = reader.texts(f"#{section} tbody tr")
        assert any(row in text for text in rows) and all(words.lower() in text.lower() for text in rows), words
        assert {mark.lower() for mark in reader.texts("mark")} == {words.lower()}
    assert (
        reader.run("return [...document.querySelectorAll('.wide .hit title')].map(it => it.textContent)")[0]
        == "The internet"
    )


def test_search_covers_prose_and_hides_what_is_empty(reader):
    reader.open("shop")
    reader.search("fetched or scanned")
    assert reader.texts("main h2, main h3") == ["What was and was not checked", "Not checked"]
    assert len(reader.texts("main li, main tbody tr")) == 1
    reader.search("no-such-(word")
    assert reader.texts("section") == [] and "Nothing in this report matches" in reader.texts("#extract")[0]
    reader.click("search a")
    assert len(reader.texts("section")) == len(reader.texts(".card")) == 9 and reader.texts("mark") == []


def test_enter_goes_from_hit_to_hit(reader):
    is_on_screen = (
        "const {top, bottom} = document.activeElement.getBoundingClientRect(); return top > 50 && bottom < innerHeight"
    )
    reader.open("large")
    reader.press("/", "team-1/app-57", Keys.ENTER)
    assert reader.texts("#risks :focus") == ["team-1/app-57 program (Deployment)"]
    for _ in range(7):
        reader.press(Keys.ENTER)
        assert "team-1/app-57" in reader.texts(":focus")[0] and reader.run(is_on_screen)
    assert len(reader.texts("#objects :focus")) == 1


def test_a_large_page_unfolds_and_finds_any_value(reader):
    reader.open("large")
    assert len(reader.texts("#objects tbody tr")) == 20
    reader.click("#risks summary")
    assert len(reader.texts("#risks tr:first-child td a")) == APPS
    reader.click("#objects .unfold")
    assert len(reader.texts("#objects tbody tr")) == 5 * APPS
    reader.search("value-59")
    assert reader.texts("tbody tr") == [
        "team-1/app-59 Settings (ConfigMap) Holds settings for a program data.level: value-59"
    ]


def test_printing_leaves_nothing_out_unsaid(reader):
    reader.open("large")
    paper = reader.printed()
    assert paper.count("team-1/app-59program") >= 4 and "team-1/app-59Account" in paper and "Signature" in paper
    assert len(reader.texts("#objects tbody tr")) == 20
    reader.search("app-57")
    paper = reader.printed()
    assert f"and{APPS - 5}more,ofwhich1matches" in paper and "Thisisnotthewholereport" in paper
    assert "team-1/app-57program" in paper and "app-40" not in paper


def test_the_keyboard_reaches_a_source_line(reader):
    reader.open("shop")
    reader.press("/", "privileged", Keys.TAB, Keys.TAB, Keys.ENTER)
    assert "securityContext.privileged" in reader.texts(".chosen")[0]
    assert "main.k, line" in reader.texts(":focus")[0]
    assert "securityContext.privileged = True" in reader.texts(".excerpt")[0]
    reader.press(Keys.ESCAPE)
    reader.wait_for_closed_panel()
    assert reader.texts("#risks :focus") == ["shop/debug"]


def test_back_and_a_click_outside_close_the_panel(reader):
    reader.open("shop")
    reader.click("#network td a")
    reader.click("dialog h2")
    assert reader.texts("dialog h2") == ["shop/web program (Deployment)"]
    place = reader.run("return scrollY")
    reader.driver.back()
    reader.wait_for_closed_panel()
    assert place > 0 and reader.run("return scrollY") == pytest.approx(place, abs=1)
    reader.click("#network td a")
    pointer = ActionBuilder(reader.driver)
    pointer.pointer_action.move_to_location(3, 3).click()
    pointer.perform()
    reader.wait_for_closed_panel()


def test_markup_stays_text(reader):
    reader.open("hostile")
    reader.search("onerror")
    reader.click("#access .unfold")
    assert reader.texts("#access td:first-child a") == [MARKUP] * 25
    reader.click("#access td a")
    assert MARKUP in reader.texts("dialog td")
    assert reader.run("return document.images.length + performance.getEntriesByType('resource').length") == 0
    reader.run("document.body.append(Object.assign(document.createElement('script'), {text: 'document.title = 1'}))")
    assert reader.driver.title.startswith("Deployment report")


def test_findings_are_saved_as_the_command_writes_them(request, reader):
    reader.open("hostile")
    reader.click(".export")
    command = [request.config.getoption("ken"), "report", "--format", "csv"]
    written = subprocess.check_output(command, cwd=reader.pages["hostile"].parent)
    saved = reader.downloads / "findings.csv"
    reader.wait_until(lambda: saved.exists() and saved.read_bytes() == written)
    rows = list(csv.DictReader(io.StringIO(written.decode("utf-8-sig"))))
    assert len(rows) == 25 and rows[0]["Object"] == f"'{FORMULA}" and MARKUP in rows[0]["Detail"]


# Each word of letters that is split over two lines, though it would fit on one. A fingerprint is too long for any.
BROKEN_WORDS = """
    const broken = [];
    const walker = document.createTreeWalker(document.querySelector(arguments[0]), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const parent = walker.currentNode.parentElement;
        if (!parent.checkVisibility() || parent.closest('thead')) continue;
        for (const word of walker.currentNode.data.matchAll(/(?<!\\w)\\w{2,30}(?!\\w)/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const lines = [...range.getClientRects()].filter(it => it.width > 0).map(it => Math.round(it.top));
            if (new Set(lines).size > 1) broken.push(word[0]);
        }
    }
    return broken;
"""
TOO_WIDE = """
    const all = [...document.querySelectorAll('body *:not(thead, thead *, marker *)')];
    const sticksOut = (it) => it.checkVisibility() && it.getBoundingClientRect().right > innerWidth + 0.5;
    return all.filter(sticksOut).map(it => it.outerHTML.slice(0, 80));
"""
# The size at which the picture's text appears, and each text that sticks out of its box.
PICTURE = """
    const picture = [...document.querySelectorAll('svg')].find(it => it.checkVisibility());
    const scale = picture.getBoundingClientRect().width / picture.viewBox.baseVal.width;
    const size = parseFloat(getComputedStyle(picture).fontSize) * scale;
    const right = (shape) => shape.getBoundingClientRect().right;
    const texts = [...picture.querySelectorAll('.box text')];
    const overflowing = texts.filter(it => right(it) > right(it.parentElement.querySelector('rect')));
    return [size, overflowing.map(it => it.textContent)];
"""
COVERED_HEADINGS = """
    return [...document.querySelectorAll('section:not([hidden])')].filter((section) => {
        section.scrollIntoView();
        const bar = document.querySelector('search').getBoundingClientRect();
        return section.firstChild.getBoundingClientRect().top < bar.bottom;
    }).map(it => it.id);
"""


@pytest.mark.parametrize("name", ["risky", "platform", "targets"])
def test_a_phone_shows_it_whole(reader, name):
    reader.open(name, width=360)
    assert reader.run("return [innerWidth, document.documentElement.scrollWidth <= 360]") == [360, True]
    assert reader.run(TOO_WIDE) == [] and reader.run(BROKEN_WORDS, "body") == [] and reader.run(COVERED_HEADINGS) == []
    size, overflowing = reader.run(PICTURE)
    assert size >= 11 and overflowing == []
    reader.search("program")
    assert reader.run(TOO_WIDE) == [] and reader.run(COVERED_HEADINGS) == []
    reader.click("[id$=programs] td a")
    assert reader.run(TOO_WIDE) == [] and reader.run(BROKEN_WORDS, "dialog") == []


@pytest.mark.parametrize("name, width", [("platform", 1200), ("risky", 360), ("targets", 1200)])
def test_axe_finds_nothing_serious(reader, name, width):
    def violations():
        found = reader.driver.execute_async_script(
            "axe.run({resultTypes: ['violations']}).then(it => arguments[0](it.violations))"
        )
        return [(it["id"], it["nodes"][0]["html"]) for it in found if it["impact"] in ("serious", "critical")]

    reader.open(name, width)
    reader.run(AXE.read_text())
    assert violations() == []
    reader.search("internet")
    assert violations() == []
    reader.click("[id$=network] td a")
    assert violations() == []
