"""Headless Chromium and Firefox, through Selenium and drivers from the PATH.

Neither asks the network for anything: Selenium is told where each program is, so it downloads
none, and the browsers send what they would fetch in the background to a port that refuses it.
"""

import os
import shutil
import socket
from contextlib import contextmanager
from unittest import mock

from selenium import webdriver

PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), ("chromedriver",)),
    "firefox": (("firefox-esr", "firefox"), ("geckodriver",)),
}
_CHROMIUM = (
    *("--headless", "--disable-background-networking", "--disable-component-update"),
    *("--disable-dev-shm-usage", "--disable-gpu", "--hide-scrollbars", "--no-first-run"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_FIREFOX = {
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


def _find(names):
    return next(filter(None, map(shutil.which, names)), None)


def missing(name):
    """The program that a browser's tests lack, if any."""
    return next((names[0] for names in PROGRAMS[name] if not _find(names)), None)


@contextmanager
def open_browser(name):
    binary, driver = map(_find, PROGRAMS[name])
    # Selenium would reach its own driver through the machine's proxy.
    direct = mock.patch.dict(os.environ, no_proxy="localhost,127.0.0.1")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        start = _chromium if name == "chromium" else _firefox
        with direct:
            browser = start(binary, driver, refusing.getsockname()[1])
        with browser:
            yield browser


def _options(options, binary):
    options.binary_location = binary
    # WebDriver BiDi, which sets the size of the page in both, below what a window allows.
    options.enable_bidi = True
    return options


def _chromium(binary, driver, proxy):
    options = _options(webdriver.ChromeOptions(), binary)
    # Chromium does not start as root with its sandbox, and CI is often root.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for argument in (*_CHROMIUM, f"--proxy-server=127.0.0.1:{proxy}", *as_root):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(binary, driver, proxy):
    options = _options(webdriver.FirefoxOptions(), binary)
    options.add_argument("-headless")
    for scheme in ("http", "ssl"):
        options.set_preference(f"network.proxy.{scheme}", "127.0.0.1")
        options.set_preference(f"network.proxy.{scheme}_port", proxy)
    for name, value in _FIREFOX.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def set_viewport(browser, width, height):
    size = {"width": width, "height": height}
    browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=size)
