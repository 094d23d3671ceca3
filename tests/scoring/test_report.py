import shutil

import pytest
from playwright.sync_api import sync_playwright

from ddxkit.scoring.api import score

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_offline_and_names_stay_text(tmp_path):
    gold = [{"id": "a", "diagnosis": "J18.9", "text": "a private note"}, {"id": HOSTILE, "diagnosis": "I10"}]
    answers = {"near": [["J18.9", "J15.9"], ["I10"]], HOSTILE: [[{"name": HOSTILE, "icd10": "J20.9"}], []]}
    report = tmp_path / "report.html"
    score(gold, answers, report=report)
    assert "a private note" not in report.read_text(encoding="utf-8")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        events = []
        page.on("pageerror", events.append)
        page.on("console", events.append)
        page.on("request", lambda request: events.append(request.url))
        page.goto(report.as_uri())
        assert page.locator("#leaderboard tbody th").all_text_contents() == ["near", HOSTILE]
        assert page.locator(".shift path").count() == 2
        assert "HDP 66.7 (4 of 6 nodes), HDR 100.0" in page.inner_text("#case-summary")
        assert page.locator("#tree .predicted code").all_text_contents() == ["J15", "J15.9"]

        page.select_option("#system", index=1)
        page.get_by_text(f"1. {HOSTILE}", exact=True).click()
        assert "J20.9 Acute bronchitis" in page.inner_text("#tree details[open]")
        page.click("#next")
        assert page.input_value("#case") == HOSTILE
        assert "No answer" in page.inner_text("#case-summary")
        page.fill("#find", "j15")
        assert page.locator("#audit tbody tr").count() == 1
        assert page.locator("img").count() == 0
        assert events == [report.as_uri()]
