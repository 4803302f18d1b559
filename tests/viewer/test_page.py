"""The page in Chromium, while the folder is being written."""

import asyncio
import json
import re
import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from siminter.llm import fake
from siminter.store.manifest import DataInfo, EndpointState, Manifest
from siminter.store.writer import Planned, Writer
from siminter.viewer.pages import WINDOW
from siminter.viewer.server import LOOPBACK, serving
from siminter.workflows.run import run_async
from tests.viewer.script import TIMEOUT, Script

pytestmark = pytest.mark.asyncio(loop_scope="module")
ANN, BOB = "ann/full/chat/mood", "bob/plain/popular/mood"
expect.set_options(timeout=20_000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tab():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        yield await browser.new_page()
        await browser.close()


@pytest_asyncio.fixture(loop_scope="module")
async def page(tab):
    problems = []

    def note(event):
        if getattr(event, "type", "error") == "error" and "WebSocket" not in str(event):
            problems.append(str(event))

    for name in ("console", "pageerror"):
        tab.on(name, note)
    yield tab
    for name in ("console", "pageerror"):
        tab.remove_listener(name, note)
    await tab.goto("about:blank")
    assert not problems


@pytest_asyncio.fixture(loop_scope="module")
async def url(watched):
    async with serving(watched, LOOPBACK, 0) as url:
        yield url


async def test_the_overview_follows_a_run_from_before_its_start(page, url, tmp_path):
    await page.goto(url)
    await expect(page.locator("#notices")).to_contain_text("being planned")
    with Script(tmp_path / "run") as script:
        script.judged(ANN)
        script.judged("bob/full/chat/mood", accepted=False)
        script.say("ann/plain/chat/mood", "Still talking")
        script.say(BOB, "Hello?")
        script.end(BOB, failure=TIMEOUT)
        slow = EndpointState(name="gpt", rpm=480, rpm_limit=500, waiting="at the limit")
        script.pulse(endpoints=[slow], budget_usd=5, seconds_left=600)
        main = page.locator("main")
        await expect(main.locator(".cell").first).to_contain_text(re.compile("50% success.*2 of 2"))
        for text in ("$0.0042 of $5.00", "10 min", "480 of 500", "crs: timeout", "Still talking"):
            await expect(main).to_contain_text(text)
        await expect(page.locator("#notices")).to_have_text(
            "Calls to gpt are waiting (at the limit)."
        )
        await expect(main.get_by_role("row", name="crs: timeout")).to_contain_text("bob")
        await page.get_by_role("link", name="crs: timeout").click()
        await expect(page.locator(".said")).to_have_text(["Hello?"])
        script.pulse("finished")
        await expect(page.locator("#status")).to_contain_text("finished")


async def test_a_real_sweep_is_shown_live_and_ends_at_the_reports_figure(page, url, tmp_path):
    await page.goto(f"{url}#/feed?kind=conversation")
    async with fake.serving(latency=0.03) as model:
        study = {
            "data": {"type": "sample"},
            "users": {"sample": 2},
            "models": {"default": {"name": "fake", "base_url": model.url}},
            "conditions": ["full"],
            "crs": {"chat": {"type": "llm"}},
        }
        sweep = asyncio.create_task(run_async(study, tmp_path / "run"))
        await page.locator(".turn").first.wait_for()
        assert not sweep.done()
        await sweep
    await page.locator(".turn").first.click()
    await expect(page.locator(".calls summary").last).to_be_visible()
    await expect(page.locator(".chat .item").first).to_be_visible()
    await page.locator("h1 a").click()
    await expect(page.locator(".quote").first).to_be_visible()
    await page.keyboard.press("o")
    cells = json.loads((tmp_path / "run/report/results.json").read_bytes())["cells"]
    (success,) = (cell["mean"] for cell in cells if cell["metric"] == "success_rate")
    await expect(page.locator(".results")).to_contain_text(f"{int(100 * success + 0.5)}% success")


async def test_the_feed_is_paused_filtered_and_searched_by_keyboard(page, url, script):
    script.say(ANN, "first")
    await page.goto(f"{url}#/feed")
    said = page.locator(".said")
    await expect(said).to_have_text(["first"])
    script.say(BOB, "second")
    await expect(said).to_have_text(["second", "first"])

    await page.keyboard.press("p")
    await expect(page.get_by_role("link", name="Resume")).to_be_visible()
    script.say(ANN, "THIRD")
    script.pulse(reasons=["seen"])
    await expect(page.locator("#notices")).to_contain_text("seen")
    await expect(said).to_have_text(["second", "first"])
    await page.keyboard.press("p")
    await expect(said).to_have_text(["THIRD", "second", "first"])

    await page.get_by_label("CRS").select_option("chat")
    await expect(said).to_have_text(["THIRD", "first"])
    await page.keyboard.press("/")
    await page.keyboard.type("hir")
    await expect(said).to_have_text(["THIRD"])
    await expect(page.get_by_label("Search turns")).to_be_focused()
    await page.reload()
    await expect(page.locator(".said mark")).to_have_text(["HIR"])
    await page.keyboard.press("j")
    await page.keyboard.press("Enter")
    await expect(page.locator(".target .bubble")).to_have_text("THIRD")


async def test_a_reconnect_misses_nothing_and_the_page_stays_small(page, watched, script):
    script.say(ANN, "0")
    said = page.locator(".said")
    async with serving(watched, LOOPBACK, 0) as url:
        await page.goto(f"{url}#/feed")
        await expect(said).to_have_text(["0"])
    await expect(page.locator("#notices")).to_contain_text("No connection")
    script.say(ANN, *map(str, range(1, 130)))
    async with serving(watched, LOOPBACK, int(url.split(":")[2].strip("/"))):
        await expect(said.first).to_have_text("129")
        script.say(ANN, *map(str, range(130, 150)))
        await expect(said.first).to_have_text("149")
        newer = await said.all_text_contents()
        await page.get_by_role("link", name="Older").click()
        await expect(said.last).to_have_text("0")
        assert len(newer) == WINDOW
        assert newer + await said.all_text_contents() == [str(n) for n in range(149, -1, -1)]


async def test_a_conversation_shows_its_verdicts_in_place_and_its_siblings(page, url, script):
    await page.goto(f"{url}#/conversation?id={ANN}")
    await expect(page.locator("main")).to_contain_text("Nothing has been said yet")
    script.judged(ANN, flagged=True)
    script.judged("ann/full/popular/mood", accepted=False)
    await expect(page.locator("mark")).to_have_text(
        ["My uncle is a detective", "Try", "slow pacing"]
    )
    await expect(page.locator(".chat .item")).to_have_text(["Heat (1995)"])
    await expect(page.locator(".chat li").nth(2)).to_contain_text(
        re.compile("Settled.*accepted: Heat")
    )
    await expect(page.locator(".ending")).to_have_text("Ended by termination")
    await expect(page.locator(".facts").first).to_contain_text("politeyes")
    await expect(page.locator(".calls summary")).to_contain_text("420 ms$0.0021")
    await page.locator(".calls summary").click()
    await expect(page.locator("pre:visible")).to_have_text(
        ["You recommend films.", "Anything tense?", "Try Heat (1995)."]
    )
    await page.keyboard.press("c")
    await expect(page.locator(".compare h2")).to_have_text(["chat", "popular"])
    await expect(page.locator(".compare .card").last).to_contain_text("rejected: Heat")
    await page.keyboard.press("d")
    await expect(page.locator(".compare h2")).to_have_text(["full", "plain"])


async def test_a_trait_leads_to_its_quote(page, url, script):
    await page.goto(f"{url}#/users")
    await page.get_by_role("link", name="ann").click()
    await expect(page.locator(".chip.used .item")).to_have_text(["Heat (1995)"])
    await expect(page.locator("main")).to_contain_text("75% accepted")
    script.interviewed("ann")
    await expect(page.locator(".dropped")).to_contain_text("fabrication, high")
    await page.locator(".quote").click()
    await expect(page.locator(".target mark")).to_have_text("Long heists thrill me")


async def test_markup_is_text_and_a_narrow_window_fits_every_view(page, url, script):
    markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>' + "w" * 200
    script.say(ANN, f"{markup}\x1b[2J")
    script.say("ann", f"{markup}\x1b[2J")
    await page.set_viewport_size({"width": 360, "height": 700})
    for view in ("overview", "feed", f"conversation?id={ANN}", "user?id=ann"):
        await page.goto(f"{url}#/{view}")
        await expect(page).to_have_title(re.compile(view.split("?")[0]))
        await expect(page.locator("main")).to_contain_text(f"{markup}␛[2J")
        assert await page.locator("main img, main script").count() == 0
        assert (await page.locator("html").bounding_box())["width"] <= 360
        assert await page.evaluate("() => document.documentElement.scrollWidth") <= 360
    await page.goto(f"{url}#/conversation?id=gone")
    await expect(page.locator("main")).to_contain_text("nothing with this id")


async def test_a_discovery_run_shows_its_progress(page, url, tmp_path):
    manifest = Manifest(kind="discovery", version="0", study={}, seed=0, data=DataInfo(name="x"))
    with Writer(tmp_path / "run") as writer:
        writer.plan(manifest, [Planned("a", "discovery"), Planned("b", "discovery")])
        writer.finish(1, None)
    await page.goto(url)
    await expect(page.locator(".tile").first).to_contain_text("Discovery runs1 of 2")
