"""The web page, in headless Chromium."""

import json
import shutil

import pytest
from helpers import MONEY, RIVER, Server
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, server):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda r: r.url.startswith((server.url, "blob:")) or problems.append(r.url))
    page.goto(server.url)
    expect(page.locator("#status")).to_contain_text(" ms")
    yield page
    context.close()
    assert not problems


def enter(page, text):
    page.fill("#text", text)
    expect(page.locator("#marked")).to_have_text(text)


def word(page, text):
    return page.locator(".si-word", has_text=text)


def test_from_a_word_to_its_neighbours(page):
    enter(page, RIVER)
    word(page, "bank").click()
    panel = page.locator("#panel")
    for part in ("sloping land", "pulled the canoe", "cluster", "depository_financial_institution"):
        expect(panel).to_contain_text(part)
    assert "bn%3A00008363n" in panel.get_by_role("link").get_attribute("href")
    panel.get_by_role("button", name="bank%1:17:01::").click()
    assert page.evaluate("navigator.clipboard.readText()") == "bank%1:17:01::"
    panel.get_by_role("button", name="slope.n.01", exact=True).first.click()
    expect(panel.locator(".definition")).to_contain_text("elevated geological formation")
    page.click("#back")
    expect(panel.locator(".definition")).to_contain_text("sloping land")


def test_marks_sit_right_after_emoji_and_markup_stays_text(page):
    enter(page, "😀👩‍👩‍👧 <img src=x onerror=alert(1)> The dog barked at the 😀 cat.")
    assert page.locator('[data-sense="dog.n.01"]').text_content() == "dog"
    assert page.locator('[data-sense="cat.n.01"]').text_content() == "cat"
    assert page.locator("img").count() == 0


def test_uncertain_words_look_uncertain(page, index):
    text = "They make a run and take the line to get a break."
    enter(page, text)
    doubtful = [m.sense.name for m in index.annotate(text).mentions if m.probability < 0.6]
    assert (
        {own.get_attribute("data-sense") for own in page.locator(".si-unsure").all()}
        == set(doubtful)
        != set()
    )


def test_the_keyboard_is_enough(page):
    enter(page, RIVER)
    page.focus("#csv")
    for key in ("Tab", "Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(word(page, "bank")).to_be_focused()
    expect(page.locator(".definition")).to_contain_text("sloping land")


def test_a_slow_old_reply_does_not_overwrite_a_newer_one(page):
    held = []
    page.route("**/v1/annotate*", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/annotate*"):
        page.fill("#text", RIVER)
    enter(page, MONEY)
    with page.expect_event("requestfinished", lambda request: RIVER in (request.post_data or "")):
        held[0].continue_()
    page.wait_for_timeout(200)
    expect(page.locator("#marked")).to_have_text(MONEY)


def test_search_and_downloads(page, index):
    page.fill("#description", "sloping land beside water")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_contain_text("Senses like")
    expect(page.locator("#panel")).to_contain_text("bank.n.01")
    enter(page, RIVER)
    files = {}
    for kind in ("json", "csv"):
        with page.expect_download() as download:
            page.click(f"#{kind}")
        files[kind] = download.value.path().read_text("utf-8-sig")
    assert json.loads(files["json"]) == index.annotate(RIVER).to_dict()
    assert '"bank.n.01","09213565n"' in files["csv"]


def test_a_phone_in_dark_mode(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    enter(page, f"{RIVER} {'x' * 80}")
    word(page, "bank").click()
    expect(page.locator(".definition")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")


def test_right_to_left(page, multi):
    page.get_by_role("button", name="العربية").click()
    expect(page.locator("#marked")).to_have_css("direction", "rtl")
    first, second = (page.locator(".si-word").nth(i).bounding_box() for i in (0, 1))
    assert first["x"] > second["x"]


def test_it_asks_for_the_key(browser):
    with Server("--api-key", "sesame") as server, browser.new_page() as page:
        page.goto(server.url)
        page.fill("#key", "sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text(" ms")


def test_a_notebooks_card_opens_on_focus(browser, index):
    with browser.new_page() as page:
        page.set_content(index.annotate(RIVER)._repr_html_())
        bank = page.locator('[data-sense="bank.n.01"]')
        expect(bank.locator(".si-card")).to_be_hidden()
        bank.click()
        expect(bank.locator(".si-card")).to_be_visible()
