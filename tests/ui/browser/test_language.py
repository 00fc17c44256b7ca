"""The page follows the browser's language, and the switch changes it without losing work."""

from playwright.sync_api import expect


def test_the_switch_keeps_work_and_is_remembered_while_another_visitor_reads_english(browser, app, page):
    with browser.new_context(locale="zh-CN") as context:
        chinese = context.new_page()
        chinese.goto(app.url)
        expect(chinese.locator("html")).to_have_attribute("lang", "zh-Hans")
        expect(chinese.locator("#chinese-task button")).to_be_visible()
        chinese.get_by_label("模板", exact=True).fill("It was [MASK]. [X]")
        expect(chinese.locator("#chinese-task button")).to_be_hidden()
        expect(chinese.get_by_role("button", name="撤销", exact=True)).to_be_enabled()
        expect(page.get_by_role("button", name="Undo", exact=True)).to_be_disabled()
        assert (chinese.title(), page.title()) == ("promptlab 提示学习", "promptlab")

        chinese.locator("#options summary").first.click()
        chinese.get_by_label("其他模型").fill("half-typed")
        chinese.get_by_role("button", name="English").click()
        expect(chinese.get_by_label("Template", exact=True)).to_have_value("It was [MASK]. [X]")
        expect(chinese.get_by_label("Another model")).to_have_value("half-typed")
        chinese.goto(app.url)
        expect(chinese.get_by_role("button", name="Undo", exact=True)).to_be_enabled()
        expect(chinese.locator("html")).to_have_attribute("lang", "en")
        chinese.goto(f"{app.url}?lang=zh")
        expect(chinese.get_by_label("模板", exact=True)).to_have_value("It was [MASK]. [X]")
