"""The web page, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import clients
from harness.queries import ENDLESS_WORK, numbers
from harness.secured import PASSWORDS

MARKUP = "<img src=x id=injected>"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**clients.chromium())


@pytest.fixture
def page(browser):
    login = {"username": "jay", "password": PASSWORDS["jay"]}
    with browser.new_context(http_credentials=login, ignore_https_errors=True) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message))
        yield page
        assert problems == []


def test_the_tracking_url_shows_stages_tasks_and_log(session, page):
    session.rows(f"CREATE TABLE t AS SELECT n FROM {numbers(1234)} t")
    session.rows("SET mapreduce.job.reduces=3")
    log = "\n".join(session.execute("SELECT n % 7, count(*) FROM t GROUP BY n % 7 ORDER BY 2").log)
    page.goto(re.search(r"Tracking URL = (\S+)", log)[1])
    expect(page.locator(".badge")).to_have_text("finished")
    expect(page.locator(".sql")).to_contain_text("GROUP BY n % 7")
    first = page.locator(".stage").first
    expect(first).to_contain_text("Scan t1,234")
    expect(first.locator(".phase").last.locator(".chart div")).to_have_count(3)
    expect(page.locator(".log")).to_contain_text("Total MapReduce CPU Time Spent")


def test_a_running_query_appears_and_is_killed(server, session, page):
    page.goto(server.web_url)
    operation = session.submit(f"/* to be killed */ {ENDLESS_WORK}")
    page.get_by_role("link", name="to be killed").click()
    expect(page.locator(".stage.running")).to_contain_text("Map Join")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Kill").click()
    expect(page.locator(".badge")).to_have_text("cancelled")
    assert session.wait(operation) == "CANCELED"


def test_users_text_stays_text(server, database, page):
    with server.connect(database, user=MARKUP) as session:
        session.rows(f"CREATE TABLE marked AS SELECT '{MARKUP}' AS s")
        for path in (f"/tables?database={database}", "/sessions", "/"):
            page.goto(server.web_url + path)
            expect(page.locator("main")).to_contain_text(MARKUP)
            expect(page.locator("#injected")).to_have_count(0)
        page.get_by_role("link", name="CREATE TABLE marked").click()
        expect(page.locator(".log")).to_contain_text(MARKUP)
        expect(page.locator("#injected")).to_have_count(0)


def test_the_page_works_behind_tls_and_a_login(secured, page):
    page.goto(f"https://127.0.0.1:{secured.web_port}/query/unknown")
    expect(page.locator("main")).to_contain_text("no such query")
