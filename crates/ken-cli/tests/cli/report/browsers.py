"""Starts headless Chromium or Firefox for files on this machine. Neither can look up a host."""

import os
import shutil

from selenium import webdriver

NAMES = ["chromium", "firefox"]


def start(name, downloads):
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = [
            "headless",
            "disable-gpu",
            "disable-quic",
            "disable-background-networking",
            "disable-component-update",
            "host-resolver-rules=MAP * ~NOTFOUND",
        ]
        # Chromium does not start as root without this.
        for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(f"--{flag}")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        kind, service = webdriver.Chrome, webdriver.ChromeService(shutil.which("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
        options.add_argument("-headless")
        preferences = {
            "network.dns.disabled": True,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
        }
        for key, value in preferences.items():
            options.set_preference(key, value)
        kind, service = webdriver.Firefox, webdriver.FirefoxService(shutil.which("geckodriver"))
    options.enable_bidi = True
    driver = kind(options=options, service=service)
    driver.set_script_timeout(120)
    return driver


def resize(driver, width, height):
    """A window cannot be as narrow as a phone, but its viewport can."""
    driver.browsing_context.set_viewport(
        context=driver.current_window_handle, viewport={"width": width, "height": height}
    )
