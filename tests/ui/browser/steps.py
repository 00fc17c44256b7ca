"""What a visitor does, and what they see."""

from playwright.sync_api import expect


def template(page):
    return page.get_by_label("Template", exact=True)


def review(page):
    return page.locator("#review textarea")


def cell(page, row, column):
    return page.locator("#words tbody tr").nth(row).locator("input").nth(column)


def table(page):
    return page.eval_on_selector_all(
        "#words tbody tr", "rows => rows.map(r => [...r.querySelectorAll('input')].map(i => i.value))"
    )


def bar(page, word):
    return page.locator("#bars .ytick").get_by_text(word, exact=True)


def add_row(page, word, label):
    page.get_by_role("button", name="Add a word").click()
    page.keyboard.type(word)
    page.keyboard.press("Tab")
    page.keyboard.type(label)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def choose(page, field, option):
    page.get_by_label(field, exact=True).select_option(label=option)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def accuracy(page):
    return page.locator('[data-metric="accuracy"] b')


def settle(page):
    """Wait until the server has answered everything that the page has sent."""
    expect(page.locator("html")).not_to_have_attribute("data-behind", "")


def expect_dimmed(page, area, dimmed=True):
    expect(page.locator(area)).to_have_css("opacity", "0.35" if dimmed else "1")


def download(page, button):
    with page.expect_download() as pending:
        press(page, button)
    return pending.value.path()
