import pytest

from ..report.test_browser import BROWSER

pytest.register_assert_rewrite(f"{__package__}.playing")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def page():
    """A real browser's, which notes what it asks for and what goes wrong in it."""
    if not BROWSER:
        pytest.skip("the live view's browser tests need chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 800}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.asked, page.failures = [], []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: page.failures.append(error.stack))
        yield page
