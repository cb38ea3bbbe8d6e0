import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, which can reach no host."""
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not os.environ.get("CI"):
        pytest.importorskip("playwright")
        if not path:
            pytest.skip("neither chromium nor google-chrome is installed")
    assert path, "CI must install chromium"
    from playwright.sync_api import sync_playwright

    options = ["--host-resolver-rules=MAP * ~NOTFOUND", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=options)


@pytest.fixture
def visit(browser):
    """Opens a file as a user would. A script error or a request fails the test."""
    pages, problems = [], []

    def visit(file, width=1280, address="", **options):
        size = {"width": width, "height": 740}
        page = browser.new_page(viewport=size, reduced_motion="reduce", **options)
        pages.append(page)
        page.set_default_timeout(120_000)
        page.on("pageerror", problems.append)
        page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))
        page.goto(file.as_uri() + address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert problems == []
