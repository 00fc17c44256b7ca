import re

import pandas as pd
from playwright.sync_api import expect

from .steps import accuracy, bar, choose, download, open_tab, paste_words, press, review, table, template, unfold


def save_trial(page):
    """Return the name of the trial."""
    press(page, "Save as a trial")
    expect(page.locator("#saved")).to_contain_text("Saved in Compare as Trial")
    return "Trial " + re.search(r"\d+", page.locator("#saved").inner_text())[0]


def test_from_the_baseline_to_two_trials_compared(real_page, visit, real_app):
    page = real_page
    open_tab(page, "Evaluate")
    first = save_trial(page)
    before = accuracy(page).inner_text()
    page.get_by_placeholder("Search these texts").fill("zombie")
    expect(page.locator("#cell-texts tbody tr").first).to_contain_text(re.compile("zombie", re.I))
    press(page, "Open")
    expect(page.locator("#truth")).to_have_text("True label: negative")
    expect(page.locator(".verdict")).to_contain_text("positive")
    review(page).fill("The cast is wonderful. The plot is garbage.")
    expect(page.locator(".reading")).to_contain_text("plot is garbage")
    press(page, "Which sentences decide?")
    expect(page.locator(".shaded span")).to_have_count(2)

    choose(page, "Preset", "calibrated")
    open_tab(page, "Evaluate")
    expect(accuracy(page)).not_to_have_text(before)
    press(page, "How the scores are spread")
    expect(page.locator("#histogram")).to_contain_text("threshold")
    calibrated = accuracy(page).inner_text()
    open_tab(page, "Improve")
    open_tab(page, "Words")
    word = page.locator("#suggestions .add").first.get_attribute("data-word")
    page.locator("#suggestions .add").first.click()
    page.get_by_text("What each label word contributes").click()
    expect(page.locator("#word-report")).to_contain_text(word)
    open_tab(page, "Evaluate")
    expect(accuracy(page)).not_to_have_text(calibrated)
    save_trial(page)
    open_tab(page, "Improve")
    press(page, "Build a verbalizer")
    expect(page.locator("#words td .word input")).to_have_count(20)
    press(page, "Undo")
    expect(page.locator("#words td .word input")).to_have_count(7)

    open_tab(page, "Compare")
    expect(page.locator(".finding")).to_contain_text("is significantly better")
    page.reload()
    expect(page.locator("#pair")).to_contain_text(f"{word}=negative")
    page.locator("[popovertarget=compare-downloads]").click()
    assert pd.read_csv(download(page, "Trials as CSV")).calibration.tolist() == ["none", "content-free"]
    press(page, "Accuracy")
    expect(page.locator("#trials tbody tr").last).to_contain_text("tuned on these rows")
    page.locator("#trials tr", has=page.get_by_role("button", name=first, exact=True)).get_by_role(
        "button", name="Use"
    ).click()
    expect(page.locator("#words td .word input")).to_have_count(6)

    page.locator("[popovertarget=compare-downloads]").click()
    saved, other = download(page, "All my work"), visit(real_app.url)
    open_tab(other, "Compare")
    other.locator("#open-work input").set_input_files(
        {"name": "work.json", "mimeType": "", "buffer": saved.read_bytes()}
    )
    expect(other.locator("#pair")).to_contain_text(f"{word}=negative")


TICKETS = {
    "money": ["I was charged twice on my card.", "Please refund my last payment.", "=1+1 is not the price on my bill."],
    "delivery": ["My parcel has not arrived.", "The courier left the box in the rain.", "Where is my shipment?"],
    "security": ["Someone stole my password.", "A hacker got into my account.", "I got a phishing mail."],
}


def test_a_three_class_file_goes_from_upload_to_matrix_to_download(page, visit, app, tmp_path):
    rows = [(text, label.title()) for label, texts in TICKETS.items() for text in texts]
    pd.DataFrame([*rows, ("", "Money")], columns=["Request", "Category"]).to_csv(tmp_path / "tickets.csv", sep=";")
    choose(page, "Task", "Your file")
    page.locator("#own-data input[type=file]").set_input_files(tmp_path / "tickets.csv")
    expect(page.get_by_label("Text column")).to_have_value('["Request"]')
    expect(page.locator("#run-status")).to_contain_text("“delivery”, “money”, “security”")
    press(page, "Start from this file's labels")
    expect(page.locator("#scoreboard")).to_contain_text("6 rows of the tuning set")
    press(page, "Start")
    expect(page.locator("#tiles")).to_contain_text("tickets.csv: 9 rows scored")
    page.get_by_text("Confusion matrix and more metrics").click()
    expect(page.locator("#matrix td button:visible")).to_have_count(9)
    for kind, read in (("CSV", pd.read_csv), ("XLSX", pd.read_excel)):
        page.locator("[popovertarget=downloads]").click()
        saved = read(download(page, f"Predictions as {kind}"))
        assert list(saved.columns[1:]) == [
            "Request",
            "Category",
            "prediction",
            "probability",
            "top_word",
            "truncated",
            "true_label",
            "second_prediction",
            "second_probability",
            "needs_review",
            "final_label",
        ]
        right = (saved.prediction == saved.true_label).sum()
        expect(page.locator("#tiles")).to_contain_text(f"Correct: {right} of 9")
        assert (len(saved), saved.Request[2].lstrip("'")) == (10, TICKETS["money"][2])
    open_tab(page, "Playground")
    press(page, "Another example")
    expect(page.locator("#truth")).to_contain_text(re.compile("|".join(TICKETS)))

    stranger = visit(app.url)
    choose(stranger, "Task", "Your file")
    expect(stranger.locator("#data-summary")).to_have_text("Your file")
    stranger.get_by_placeholder("or paste texts").fill("text\tlabel\nLoved it\thappy\nHated it\tsad")
    press(stranger, "Use pasted texts")
    stranger.get_by_label("happy →").select_option(label="positive")
    expect(stranger.locator("#run-status")).to_contain_text("“positive”, “sad”")
    stranger.get_by_label("sad →").select_option(label="negative")
    expect(stranger.locator("#run-status")).to_contain_text("Start to predict 2 rows")


def test_a_prompt_travels_by_link_and_by_file(page, visit, app, tmp_path, tiny_model):
    template(page).fill("Shared: [MASK] [X]")
    review(page).fill("A review to share.")
    paste_words(page, "{'superb': 1, 'dull': 0}")
    expect(bar(page, "superb")).to_be_visible()
    unfold(page, "Save and share")
    expect(page.locator("#code")).to_contain_text("{'superb': '1', 'dull': '0'}")
    press(page, "Copy link")
    expect(page.get_by_label("Link to this prompt")).to_have_value(re.compile("#prompt=2"))
    other = visit(app.url, fragment="#" + page.get_by_label("Link to this prompt").input_value().partition("#")[2])
    expect(review(other)).to_have_value("A review to share.")
    expect(other.locator(".verdict")).to_have_text(page.locator(".verdict").inner_text())

    saved = download(page, "Download")
    assert download(page, "Download").read_text() == saved.read_text()
    choose(page, "Preset", "baseline")
    expect(bar(page, "good")).to_be_visible()
    (tmp_path / "cut.json").write_text(saved.read_text()[:-9])
    page.locator("#sharing input[type=file]").set_input_files(tmp_path / "cut.json")
    expect(page.locator("#sharing-line")).to_contain_text("cut.json is not valid JSON")
    assert len(table(page)) == 6
    (tmp_path / "other.json").write_text(saved.read_text().replace("bert-base-uncased", tiny_model()))
    page.locator("#sharing input[type=file]").set_input_files(tmp_path / "other.json")
    expect(page.locator("#offer")).to_contain_text("not one of the listed models")
    press(page, "Use bert-base-uncased")
    expect(template(page)).to_have_value("Shared: [MASK] [X]")
    expect(page.get_by_label("Model", exact=True)).to_have_value("bert-base-uncased")
