"""Use each Space and the listening test in a real browser, and keep pictures of them.

    python benchmarks/browser.py PICTURES

It needs `pip install playwright`, and Chromium on the path.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from hf_covers.evaluation.listening_test import ListeningTest, make_test
from hf_covers.spaces import all_pages, serve
from hf_covers.spaces.examples import example
from hf_covers.spaces.listening import listening_page

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=90_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def use_the_spaces(page, pictures):
    press(page, "Make a cover")
    expect(page.get_by_text("choose a song first")).to_be_visible()
    page.reload()
    page.locator("input[type=file]").first.set_input_files(example("ode-to-joy.mp3"))
    expect(page.locator(".file-preview").first).to_be_visible()
    press(page, "Make a cover")
    expect(page.get_by_text("This is the first page")).to_be_visible()
    page.wait_for_timeout(1500)
    page.screenshot(path=pictures / "space.png", full_page=True, clip={"x": 0, "y": 0, "width": 1100, "height": 1210})
    page.get_by_text("Correct what was misheard").click()
    chords = page.get_by_label("Chords")
    chords.fill("F#m7" + chords.input_value()[chords.input_value().index(" |") :])
    press(page, "Correct and cover again")
    expect(page.locator("svg").get_by_text("m7").first).to_be_visible()
    press(page, "Show the piano roll")
    expect(page.locator("img[src*='.png']").first).to_be_visible()
    page.screenshot(path=pictures / "cover.png", full_page=True)
    page.set_viewport_size({"width": 380, "height": 800})
    page.wait_for_timeout(500)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.screenshot(path=pictures / "phone.png", full_page=True)
    page.set_viewport_size({"width": 1100, "height": 900})
    for tab, result in (("Restyle", "arranger-vae"), ("Compare", "Melody chroma accuracy")):
        page.get_by_role("tab", name=tab).click()
        page.locator("tr:visible", has_text="ode-to-joy").last.click()
        expect(page.locator(".file-preview:visible")).to_have_count(2)
        page.locator("button.primary:visible").click()
        expect(page.get_by_text(result).last).to_be_visible()
        page.wait_for_timeout(1500)
        page.screenshot(path=pictures / f"{tab.lower()}.png", full_page=True)


def take_the_test(page, pictures, folder):
    for name, source in (("songs/a.mp3", "ode-to-joy.mp3"), ("ours/a.mid", "rich-cover.mid")):
        (folder / name).parent.mkdir()
        shutil.copy(example(source), folder / name)
    make_test(folder / "test", folder / "songs", [folder / "ours"])
    page.goto(serve(listening_page(test := ListeningTest(folder / "test")), wait=False))
    page.get_by_label("Your name").fill("A")
    press(page, "Start")
    expect(page.get_by_text("Excerpt 1 of 1")).to_be_visible()
    for choice in page.get_by_label("4", exact=True).all():
        choice.check()
    page.screenshot(path=pictures / "listening.png", full_page=True)
    press(page, "Next")
    expect(page.get_by_text("Thank you")).to_be_visible()
    assert test.results()["ours"]["Enjoyment"].mean == 4


def main():
    (pictures := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        outside = set()
        page.route(
            lambda url: url.startswith("http") and "//127.0.0.1" not in url,
            lambda route: (outside.add(route.request.url), route.abort()),
        )
        page.set_viewport_size({"width": 1100, "height": 900})
        page.goto(serve(all_pages(), wait=False))
        use_the_spaces(page, pictures)
        take_the_test(page, pictures, Path(folder))
    print("Every page works. Requests for other hosts, all blocked:", sorted(outside) or "none")


if __name__ == "__main__":
    main()
