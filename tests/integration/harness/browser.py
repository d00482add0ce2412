"""Headless Chromium, the one on the PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from .waiting import DEADLINE

OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on the PATH: run scripts/setup test"
    expect.set_options(timeout=DEADLINE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *OFFLINE])


@contextmanager
def watched_page(browser, url, login=None):
    """A new page. It must not throw, break its security policy or ask for anything but `url`."""
    credentials = login and {"username": login[0], "password": login[1]}
    context = browser.new_context(
        base_url=url, http_credentials=credentials, viewport={"width": 1280, "height": 900}
    )
    context.set_default_timeout(DEADLINE * 1000)
    page, faults = context.new_page(), []

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    page.on("console", on_message)
    page.on("pageerror", lambda error: faults.append(error.stack or error.message))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    with context:
        yield page
    assert not faults, faults
