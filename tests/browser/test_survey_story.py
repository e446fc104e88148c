import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browsing import sign_in
from tests.servers import until
from tests.surveys.flights import SIZE, Survey, checked_empty, frames, shots


def on_screen(page, x, y):
    """Where a frame's pixel is while the whole frame is in view."""
    canvas = page.locator("#frame").bounding_box()
    scale = 0.98 * min(canvas["width"] / SIZE[0], canvas["height"] / SIZE[1])
    middle_x, middle_y = canvas["x"] + canvas["width"] / 2, canvas["y"] + canvas["height"] / 2
    return middle_x + (x - SIZE[0] / 2) * scale, middle_y + (y - SIZE[1] / 2) * scale


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def open_tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def test_a_biologist_uploads_draws_relabels_and_exports(site, page, tmp_path):
    (card := tmp_path / "card").mkdir()
    for name, content in (frames() | checked_empty(frames()) | {"notes.pdf": b"%PDF"}).items():
        (card / name).write_bytes(content)
    sign_in(page, site.server, *site.account("biologist"))
    page.goto(f"{site.url}/surveys")
    page.get_by_label("Name of a new survey").fill("<i>Infield</i>")
    page.get_by_role("button", name="Start a survey").click()
    page.wait_for_url("**/files")

    # The connection drops after two files. Choosing the folder again sends only the rest.
    sent, is_file = [], re.compile(r"/files/\d+")
    page.route(is_file, lambda route: (sent.append(route), route.continue_() if len(sent) <= 2 else route.abort()))
    page.get_by_label("Choose a folder").set_input_files(card)
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    address = re.search(r"surveys/\d+", page.url)[0]
    until(lambda: page.wait_for_timeout(50) or site.admin.ok("GET", f"{address}/status")["files"]["arriving"] == 5)
    page.reload()
    expect(page.get_by_text("5 files have not arrived")).to_be_visible()
    page.unroute(is_file)
    page.get_by_label("Choose a folder").set_input_files(card)
    expect(page.get_by_role("link", name="See the results")).to_be_visible()
    expect(page.get_by_text("7 accepted")).to_be_visible()
    expect(page.get_by_role("row", name="notes.pdf")).to_contain_text("not a JPEG, PNG or TIFF")

    def stored():
        return site.admin.ok("GET", f"{address}/sightings?state=confirmed")["items"]

    # One cow is drawn on two frames, and a box drawn by mistake is moved, deleted, restored and deleted again.
    open_tab(page, "Frames")
    page.get_by_role("link", name="SIM_0001.JPG").click()
    page.wait_for_url(re.compile(r"/frames/\d+"))
    drag(page, (cow := shots()[0].boxes[0]).sides[:2], cow.sides[2:])
    drag(page, (50, 500), (90, 540))
    drag(page, (70, 520), (170, 520))
    page.keyboard.press("Shift+ArrowRight")
    until(lambda: [one["xmax"] for one in stored()][1:] == [pytest.approx(194, abs=2)])
    for key, count in (("Delete", 1), ("Control+z", 2), ("[", 2), ("Delete", 1)):
        page.keyboard.press(key)
        expect(page.locator("#tally")).to_have_text(f"{count} confirmed, 0 to review")
    for mark in ("Not checked", "Checked"):
        page.keyboard.press("c")
        expect(page.locator("#mark")).to_have_text(mark)
    with page.expect_navigation():
        page.keyboard.press(".")
    drag(page, (cow := shots()[1].boxes[0]).sides[:2], cow.sides[2:])
    until(lambda: len(stored()) == 2 and not site.admin.ok("GET", f"{address}/status")["busy"])
    assert stored()[1]["xmin"] == pytest.approx(cow.xmin, abs=1.5)

    open_tab(page, "Crops")
    expect(page.locator(".crop")).to_have_count(1)
    page.locator(".crop img").click()
    page.keyboard.press("2")
    expect(page.locator(".crop a")).to_have_text("Horse")

    open_tab(page, "Results")
    expect(page.locator("#counts").get_by_role("row", name="Horse").locator("td").first).to_have_text("1")
    with page.expect_download() as download:
        page.get_by_role("link", name="Animals (CSV)").click()
    (row,) = csv.DictReader(download.value.path().read_text().splitlines())
    assert (row["survey"], row["species"], row["state"], row["sightings"]) == (
        "<i>Infield</i>",
        "Horse",
        "confirmed",
        "2",
    )

    marker = page.locator(".map .point").first
    marker.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("Horse")
    marker.click(force=True)
    page.get_by_role("button", name="Split off").first.click()
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_role("heading", name="Seen in 2 frames")).to_be_visible()


def test_crops_are_confirmed_in_a_run_and_that_can_be_undone(site, page):
    survey = Survey(site).with_predictions()
    sign_in(page, site.server)
    page.goto(f"{survey.url}/crops?state=unreviewed&species=Cattle")
    page.locator(".crop img").first.click()
    page.locator(".crop img").nth(2).click(modifiers=["Shift"])
    page.keyboard.press("c")
    expect(page.locator(".crop.confirmed")).to_have_count(3)
    assert survey.counts("Cattle") == (3, 0)
    page.keyboard.press("z")
    expect(page.locator(".crop.unreviewed")).to_have_count(3)
    assert survey.counts("Cattle") == (0, 3)
