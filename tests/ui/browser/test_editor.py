"""What only a browser shows of the editor: typing with pauses, and what stays in view."""

from playwright.sync_api import expect

from .steps import add_word, chip, settle, table, unfold


def test_typing_over_a_word_changes_only_that_word_and_an_error_stays_in_view(page):
    chip(page, "horrible").select_text()
    page.keyboard.type("bad")
    expect(page.locator("[data-code=word-repeated]")).to_be_visible()
    page.keyboard.type("ly")
    expect(page.locator("[data-code=word-repeated]")).to_have_count(0)
    page.keyboard.type(", dull\n")
    expect(chip(page, "dull")).to_be_visible()
    add_word(page, "awful, poor", "negative")
    expect(chip(page, "poor")).to_be_visible()
    negative = [word for word, label in table(page) if label == "negative"]
    assert negative == ["bad", "badly", "dull", "terrible", "awful", "poor"]

    colours = "field => [null, '::placeholder'].map((part) => getComputedStyle(field, part).color)"
    assert len(set(page.get_by_label("Add a label").evaluate(colours))) == 2

    for fold in ("Model and scoring", "Demonstrations", "Save and share"):
        unfold(page, fold)
    page.locator("#token-limit input").fill("x")
    settle(page)
    error = page.locator("#options-note .error")
    is_on_top = """(note) => {
      const { left, top } = note.getBoundingClientRect();
      return note.contains(document.elementFromPoint(left + 20, top + 5));
    }"""
    page.set_viewport_size({"width": 1366, "height": 560})
    for scrolled in (0, 9999):
        page.locator("#editor").evaluate("(editor, top) => editor.scrollTop = top", scrolled)
        expect(error).to_be_in_viewport(ratio=1)
        assert error.evaluate(is_on_top)
