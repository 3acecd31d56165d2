"""The web page, in headless Chromium."""

import json
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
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
    expect(page.locator("#json")).to_be_enabled()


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
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="bank.n.01", exact=True).first).to_be_focused()


def test_one_request_at_a_time_for_the_paragraphs_that_changed(page):
    enter(page, f"A dog barked.\n\n{MONEY}")
    word(page, "wages").click()
    held = []
    page.route("**/v1/annotate-many", lambda route: held.append(route))
    with page.expect_request("**/v1/annotate-many"):
        page.fill("#text", f"A cat barked.\n\n{MONEY}")
    page.fill("#text", f"{RIVER}\n\n{MONEY}")
    page.wait_for_timeout(500)
    [first] = held
    with page.expect_request("**/v1/annotate-many") as second:
        first.continue_()
    assert second.value.post_data_json == [{"text": RIVER, "lang": "en"}]
    page.unroute("**/v1/annotate-many")
    expect(word(page, "stream")).to_be_visible()
    expect(word(page, "wages")).to_have_attribute("aria-pressed", "true")


def test_a_reload_and_the_browsers_back_keep_the_place(page):
    enter(page, RIVER)
    word(page, "bank").click()
    page.get_by_role("button", name="slope.n.01", exact=True).first.click()
    page.reload()
    expect(page.locator("#text")).to_have_value(RIVER)
    expect(page.locator(".definition")).to_contain_text("elevated geological formation")
    page.go_back()
    expect(page.locator(".definition")).to_contain_text("sloping land")
    assert "Willows" not in page.url


def test_a_file_opens_and_its_marks_copy_as_text(page):
    file = {"name": "a.html", "mimeType": "text/html", "buffer": f"<p>{RIVER}</p>".encode()}
    page.set_input_files("#file", file)
    expect(word(page, "stream")).to_be_visible()
    copied = "getSelection().selectAllChildren(marked), getSelection().toString().trim()"
    assert page.evaluate(copied) == RIVER
    assert word(page, "bank").locator("rt").get_attribute("data-label") == "sloping land"


def test_it_goes_on_after_a_network_cut(page):
    page.route("**/v1/**", lambda route: route.abort())
    page.fill("#text", RIVER)
    expect(page.locator("#status")).to_contain_text("cannot be reached")
    page.unroute("**/v1/**")
    page.click("#retry")
    expect(word(page, "stream")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing(page, scheme):
    page.emulate_media(color_scheme=scheme)
    expect(page.get_by_text("Nearest senses")).to_be_visible()
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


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
    tapped = word(page, "bank").bounding_box()
    assert tapped["y"] + tapped["height"] <= page.locator("#panel").bounding_box()["y"]
    page.evaluate("panel.scrollTop = 9999")
    expect(page.locator("#close")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")


def test_right_to_left(page, multi):
    page.get_by_role("button", name="العربية").click()
    page.fill("#text", "اشترى الرجل سيارة جديدة.")
    expect(word(page, "سيارة")).to_be_visible(timeout=120_000)  # First use builds the lexicon.
    first, second = (page.locator(".si-word").nth(i).bounding_box() for i in (0, 1))
    assert first["x"] > second["x"]


def test_it_asks_for_the_key(browser):
    with Server("--api-key", "sesame") as server, browser.new_page() as page:
        page.goto(server.url)
        page.fill("#key", "ключ")
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text("key is wrong")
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
