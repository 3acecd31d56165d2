"""Take the README's picture of the page: `python -m scripts.screenshot URL`, with a server there."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 640})
        page.goto(url, wait_until="networkidle")
        page.get_by_role("button", name="Two banks").click()
        page.wait_for_timeout(500)
        page.locator(".si-word", has_text="bank").last.click()
        page.wait_for_timeout(500)
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "page.png")


if __name__ == "__main__":
    main(sys.argv[1])
