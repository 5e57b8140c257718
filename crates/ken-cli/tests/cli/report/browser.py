"""Uses the pages shop.html and fleet.html in the working directory as a reader would, in headless Chromium."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def markup_stays_text(page: Page, markup: str) -> None:
    page.locator("#access").get_by_role("link", name=markup).click()
    expect(page.locator("dialog").get_by_role("cell", name=markup, exact=True)).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("button", name="Close").click()


def the_keyboard_reaches_a_source_line(page: Page) -> None:
    page.keyboard.press("/")
    page.keyboard.type("privileged")
    expect(page.locator("#objects tbody tr:visible")).to_have_text(["debug Deployment A program shop"])
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".chosen")).to_contain_text("securityContext.privileged")
    expect(page.locator(":focus")).to_contain_text("main.k, line")
    expect(page.locator(".excerpt")).to_contain_text("securityContext.privileged = True")
    page.keyboard.press("Escape")
    expect(page.locator("#risks :focus")).to_have_text("debug")


def the_policy_refuses_other_code(page: Page) -> None:
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None


def a_large_page_folds_searches_and_prints(page: Page) -> None:
    rows = page.locator("#objects tbody tr:visible")
    expect(rows).to_have_count(20)
    page.get_by_label("Search").fill("value-2499")
    expect(rows).to_have_text(["settings-2499 ConfigMap Settings for a program not set"])
    page.get_by_label("Search").fill("")
    page.emulate_media(media="print")
    expect(rows).to_have_count(2500)
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Show all 2,500 rows").click()
    expect(rows).to_have_count(2500)


def main(markup: str) -> None:
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        page.set_default_timeout(120_000)
        requests: list[str] = []
        complaints: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda message: complaints.append(message.text))
        fleet, shop = (Path(name).resolve().as_uri() for name in ["fleet.html", "shop.html"])
        page.goto(fleet)
        a_large_page_folds_searches_and_prints(page)
        page.goto(shop)
        markup_stays_text(page, markup)
        the_keyboard_reaches_a_source_line(page)
        assert (requests, complaints) == ([fleet, shop], []), (requests, complaints)
        the_policy_refuses_other_code(page)


if __name__ == "__main__":
    main(sys.argv[1])
