import json
import os
import shutil

import pytest
from fhirclient.models.bundle import Bundle
from playwright.sync_api import expect, sync_playwright

import ddxkit
from ddxkit.schema import DISCLAIMER
from ddxkit.server.access import Access

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

NOTE = "40-year-old man 😀😀 with a cough. No fever."
HOSTILE = "<img src=x onerror=\"document.title='run'\">"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, server):
    """Fails the test on a script error, a breach of the security policy or a request to any other address."""
    page = browser.new_page(viewport={"width": 1440, "height": 900}, permissions=["clipboard-read", "clipboard-write"])
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "status of 4" in line.text or line.type != "error" or faults.append(line.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    page.goto(server.url)
    yield page
    page.close()
    assert faults == []


def settled(page):
    page.wait_for_selector("#results[aria-busy=false]")


def write(page, text):
    page.fill("#note", text)
    settled(page)


def names(page):
    settled(page)
    return page.locator("#differential summary b").all_text_contents()


def expected(text, *findings, model="general", threshold=0.5, **fields):
    case = ddxkit.Case(text=text, findings=[{"id": id_, "status": status} for id_, status in findings], **fields)
    return [each.name for each in ddxkit.load(model).assess([case], threshold=threshold)[0].differential]


def mark(page, word):
    return page.locator("#marks mark", has_text=word)


def test_an_example_gives_the_whole_picture(page):
    """With DDX_SCREENSHOT=docs/page.png, this also retakes the picture in the documentation."""
    page.select_option("#examples", "Chest pain")
    assert names(page) == expected(page.input_value("#note"))
    for part in ("#verdict", "#dangers", "#ranking .bar", "#ranking code", "#ranking .urgency", "#ranking dd"):
        expect(page.locator(part).first).to_be_visible()
    assert page.inner_text("body").count(DISCLAIMER) == 1
    if path := os.environ.get("DDX_SCREENSHOT"):
        page.screenshot(path=path, full_page=True)


def test_a_click_in_the_note_corrects_a_finding_until_its_words_go(page):
    write(page, NOTE)
    assert names(page) == expected(NOTE)
    expect(mark(page, "cough")).to_have_css("text-decoration-line", "underline")
    expect(mark(page, "fever")).to_have_css("text-decoration-line", "line-through")
    mark(page, "fever").click(force=True)
    page.locator("#menu").get_by_role("button", name="Present").click()
    assert names(page) == expected(NOTE, ("fever", "present"))
    write(page, "Seen today. " + NOTE)
    expect(mark(page, "fever")).to_have_class("present")
    write(page, "Seen today. " + NOTE.removesuffix(" No fever."))
    expect(page.locator("#findings")).not_to_contain_text("fever")


def test_findings_are_removed_added_and_answered_by_keyboard_and_never_reach_the_next_patient(page):
    write(page, NOTE)
    page.locator(".chip", has_text="fever").press("Enter")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert names(page) == expected(NOTE, ignore=["fever"])
    page.press("#add", "Enter")
    page.fill("#search", "wheez")
    page.keyboard.press("Enter")
    assert names(page) == expected(NOTE, ("wheeze", "present"), ignore=["fever"])
    no = page.locator("#questions").get_by_role("button", name="No", exact=True).first
    asked = no.get_attribute("data-key").split()[0]
    no.press("Enter")
    assert names(page) == expected(NOTE, ("wheeze", "present"), (asked, "absent"), ignore=["fever"])
    assert page.evaluate("document.activeElement.closest('#results') !== null")

    write(page, "Headache and vomiting")
    assert names(page) == expected("Headache and vomiting")
    page.get_by_role("button", name="Female").click()
    settled(page)
    page.get_by_label("Years").fill("30")
    page.keyboard.press("Enter")
    assert names(page) == expected("Headache and vomiting", age=30, sex="F")
    page.fill("#age", "300")
    assert names(page) == []
    expect(page.locator("#error")).to_contain_text("from 0 to 120")


def test_the_model_its_threshold_and_copying(page):
    write(page, NOTE)
    expect(page.locator("#threshold")).to_be_hidden()
    page.select_option("#model", "ddxplus")
    page.fill("#threshold", "0.1")
    assert names(page) == expected(NOTE, model="ddxplus", threshold=0.1)
    copied = {}
    for form in ("text", "FHIR"):
        page.get_by_role("button", name=f"Copy {form}").click()
        expect(page.locator("#toast")).to_have_text(f"Copied as {form}.")
        copied[form] = page.evaluate("navigator.clipboard.readText()")
    assert all(part in copied["text"] for part in (f"1. {names(page)[0]}", "Absent: fever", DISCLAIMER))
    assert len(Bundle(json.loads(copied["FHIR"])).entry[-1].resource.finding) == len(names(page))


def test_the_users_own_list_is_compared_and_text_stays_text(page):
    write(page, f"Sudden chest pain and shortness of breath. {HOSTILE}")
    first, second, *_ = names(page)
    page.fill("#own", f"1. {second}\n2. Gout\n{HOSTILE}")
    expect(page.locator("#lacking li").first).to_contain_text(first)
    assert page.locator("#listed .quiet").all_text_contents()[:2] == ["Ranked 2", "Not in the model's list"]
    assert page.locator("#lacking .title").get_by_text(second).count() == 0
    assert HOSTILE in page.inner_text("#listed")
    assert page.locator("main img").count() == 0


def test_the_second_tab_shows_the_report(page, tmp_path):
    (tmp_path / "gold.csv").write_text("id,diagnosis\n1,J18.9\n")
    (tmp_path / "ours.csv").write_text("id,differential\n2,J20.9\n")
    page.press("#diagnose-tab", "ArrowRight")
    page.set_input_files("[name=gold]", tmp_path / "gold.csv")
    page.set_input_files("[name=predictions]", tmp_path / "ours.csv")
    page.get_by_role("button", name="Show report").click()
    expect(page.locator("#score-error")).to_contain_text("no id in ours.csv is in the gold")
    (tmp_path / "theirs.csv").write_text("id,differential\n1,J20.9\n")
    page.set_input_files("[name=predictions]", tmp_path / "theirs.csv")
    page.get_by_role("button", name="Show report").click()
    report = page.frame_locator("iframe")
    report.get_by_role("link", name="Cases").click()
    expect(report.locator("#case-summary")).to_contain_text("HDP 25.0")
    with page.expect_download() as download:
        page.click("#download")
    assert "theirs</th>" in download.value.path().read_text(encoding="utf-8")


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    write(page, NOTE + " " + "x" * 200)
    page.locator(".chip", has_text="fever").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("note.scrollHeight <= note.clientHeight")
    assert page.evaluate("glance.getBoundingClientRect().right") <= 360
    page.click("#glance")
    expect(page.locator("#verdict")).to_be_in_viewport()


def test_the_page_asks_for_the_token(page, serve):
    page.goto(str(serve([ddxkit.load()], Access(token="a-long-enough-test-token")).base_url))
    page.fill("#token", "wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#wrong-token")).to_be_visible()
    page.fill("#token", "a-long-enough-test-token")
    page.keyboard.press("Enter")
    write(page, NOTE)
    assert names(page) == expected(NOTE)


def test_the_api_documentation_works_offline(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_text("/v1/code").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("J06.9")
