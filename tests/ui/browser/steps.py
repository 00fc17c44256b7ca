"""What a visitor does, and what they see."""

from playwright.sync_api import expect


def open_window(page):
    """Open an empty tab in the page's own process, where the app loads three times as fast as in a new one."""
    with page.expect_popup() as popup:
        page.evaluate("void window.open()")
    return popup.value


def template(page):
    return page.get_by_label("Template", exact=True)


def review(page):
    return page.locator("#review textarea")


def chip(page, word):
    return page.get_by_label(f"Word {word}", exact=True)


def change_word(page, old, new):
    chip(page, old).fill(new)
    page.keyboard.press("Enter")


def table(page):
    """Each word in view, with its label."""
    return page.eval_on_selector_all(
        "#words td .word input", "all => all.map(one => [one.value, one.closest('tr').querySelector('input').value])"
    )


def bar(page, word):
    return page.locator("#bars .ytick").get_by_text(word, exact=True)


def add_word(page, word, label):
    page.get_by_label(f"Add a word for {label}", exact=True).fill(word)
    page.keyboard.press("Enter")


def paste_words(page, text):
    press(page, "Paste")
    page.get_by_label("Words to paste").fill(text)
    press(page, "Replace all words")


def unfold(page, title):
    """Open "Model and scoring" or "Save and share", unless it is open."""
    page.locator(".fold details", has_text=title).evaluate("details => details.open = true")


def take_step(page, name):
    page.locator("[popovertarget=step-menu]").click()
    page.locator(f'#step-menu [data-value="{name}"]').click()


def use_idea(page, name):
    press(page, "Ideas")
    page.locator("#idea-menu").get_by_role("button", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def choose(page, field, option):
    if field in ("Preset", "Model"):
        unfold(page, "Model and scoring")
    page.get_by_label(field, exact=True).select_option(label=option)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def open_lesson(page, name):
    choose(page, "Lesson", name)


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
