from playwright.sync_api import expect

from .steps import open_tab, open_window


def test_eight_tabs_of_one_browser_all_answer(page, app):
    """A browser allows six connections to a host, so no tab may hold one while it is idle."""
    for _ in range(7):
        tab = open_window(page)
        tab.goto(app.url)
        expect(tab.locator("#bars .ytick").first).to_be_visible()
    open_tab(tab, "Evaluate")
    expect(tab.locator("#run-status [data-code=cost-of-run]")).to_contain_text("60 rows")


def test_nothing_can_be_typed_before_the_first_reply(page):
    held = []
    page.route("**/queue/join*", lambda request: held.append(request))
    page.reload()
    expect(page.locator("[data-when=waiting]")).to_be_visible()
    expect(page.locator("#template textarea")).to_be_hidden()
    held[0].continue_()
    expect(page.locator("#template textarea")).to_be_visible()
    expect(page.locator("#template textarea")).to_have_value("Totally, it was [MASK]. [X]")
