"""Clicks through reports in headless Chromium. With WEFT_SCREENSHOTS set to a folder, it leaves pictures there."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from programs import DEFERRED, SMALL_DEMO, ServingDemo, run
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

HOSTILE = ['</script><img src=x onerror="document.title=1">', '"]; x -> y [label="\\N', "&lt;b&gt; <!-- @data@ $& {}",
           "__proto__", "名前 \\"]


class Files(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def hostile_frame(self):
        path = self.folder / "hostile.json"
        path.write_text(json.dumps({
            "version": 1, "name": HOSTILE[0],
            "resources": [{"name": name, "type": "buffer", "bytes": 4096} for name in HOSTILE],
            "passes": [{"name": name, "kind": "compute", "side_effect": True, "source": name,
                        "uses": [{"resource": name, "access": "storage_write"},
                                 *[{"resource": other, "access": "storage_read"} for other in HOSTILE[:i][-1:]]]}
                       for i, name in enumerate(HOSTILE)]}))
        return path


class Tool(Files):
    def test_graphviz_draws_names_as_they_are(self):
        run("weft", "report", self.hostile_frame(), "--out", self.folder / "hostile.dot")
        drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", self.folder / "hostile.dot"]))
        texts = {kind: [group.findtext("{*}text") for group in drawing.findall(f".//*[@class='{kind}']")]
                 for kind in ["node", "edge"]}
        self.assertEqual(texts, {"node": HOSTILE, "edge": HOSTILE[:-1]})

    def test_explain(self):
        self.assertIn("only 'debug_heat_map' reads that", run("weft", "explain", DEFERRED, "debug_overdraw"))
        both = run("weft", "explain", DEFERRED, "taa")
        self.assertIn("taa: compute pass", both)
        self.assertIn("taa: transient image", both)
        self.assertIn("Critical path", run("weft", "explain", DEFERRED))
        self.assertIn('did you mean "gbuffer"', run("weft", "explain", DEFERRED, "gbufer", status=1))

    def test_the_frame_file_is_never_overwritten(self):
        path = self.hostile_frame()
        before = path.read_bytes()
        for option in ["--out", "--trace"]:
            self.assertIn("it is the frame file", run("weft", "report", path, option, path, status=1))
        self.assertEqual(path.read_bytes(), before)

    def test_a_replay_gives_times_and_a_trace(self):
        trace = self.folder / "trace.json"
        self.assertIn("Its passes add up to", run("weft", "explain", self.hostile_frame(), "--trace", trace))
        names = {event["name"] for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"}
        self.assertEqual(names, {*HOSTILE, *(f"frame {number}" for number in range(1, 6))})


class Page(Files):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                     "disable-component-update", "disable-sync", "window-size=1500,1040",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"user-data-dir={cls.folder}/profile",
                     *(["no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument("--" + flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource').length"), 0)
        self.assertEqual(self.browser.get_log("browser"), [])

    def open_report(self, frame, *options):
        page = self.folder / f"{frame.stem}{len(options)}.html"
        run("weft", "report", frame, "--out", page, *options)
        self.browser.get(page.as_uri())
        return json.loads(run("weft", "plan", frame, "--json", *options))

    def wait(self, condition, message=""):
        return WebDriverWait(self.browser, 120, 0.1).until(lambda _: condition(), message)

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.innerText", selector)

    def count(self, selector):
        return self.browser.execute_script("return document.querySelectorAll(arguments[0]).length", selector)

    def find(self, selector, text):
        """The element that has exactly this text."""
        return self.browser.execute_script(
            "const found = [...document.querySelectorAll(arguments[0])]"
            ".find((each) => each.textContent === arguments[1]);"
            "found.scrollIntoView({block: 'center', inline: 'center'}); return found", selector, text)

    def press(self, element):
        """Clicks with the mouse, on whatever lies topmost at the element's middle."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", element)
        webdriver.ActionChains(self.browser, duration=0).click(element).perform()

    def tab(self, label):
        self.press(self.find("#tabs a", label))
        self.wait(lambda: self.text("#tabs [aria-current]") == label)

    def card(self, title):
        self.wait(lambda: self.text("#card h2") == title, f"the card of {title}")
        return self.text("#card")

    def click_pass(self, name):
        self.press(self.find("#view g > text", name))
        return self.card(name)

    def click_barrier(self, line):
        """Follows the link on the card's line that holds these words."""
        link = self.browser.find_element(By.XPATH, f"//aside/p[contains(., '{line}')]/a")
        title = link.text
        self.press(link)
        return self.card(title)

    def shoot(self, name):
        if folder := os.environ.get("WEFT_SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")

    def tour(self, name):
        for label in ["Resources", "Memory", "Queues", "Passes", "Barriers", "Graph"]:
            self.tab(label)
            self.assertGreater(self.count("#view [data-id]"), 0, label)
            self.shoot(f"{name}-{label.lower()}")

    def check_deferred(self, prefix):
        self.assertIn(f"It writes {prefix}overdraw, but only {prefix}debug_heat_map reads that, and it is culled.",
                      self.click_pass(f"{prefix}debug_overdraw"))
        self.assertIn(f"{prefix}ao as sampled, from {prefix}ssao_upsample", self.click_pass(f"{prefix}lighting"))
        barrier = self.click_barrier(f"read after write on {prefix}ao:")
        self.assertRegex(barrier, rf"BEFORE\s+{prefix}ssao_upsample \(storage_write\)")
        self.assertRegex(barrier, rf"AFTER\s+{prefix}lighting \(sampled\)")
        self.assertIn("The layout changes from storage to read_only.", barrier)

    def test_deferred(self):
        plan = self.open_report(DEFERRED)
        self.assertRegex(self.text("#figures"), rf"61 passes\s+2 culled\s+{plan['barrier_calls']} barrier calls\s+"
                                                rf"{plan['transient_bytes'] / 2**20:.1f} MiB")
        self.assertIn("WHAT HOLDS THE MEMORY PEAK", self.card("deferred"))
        self.shoot("deferred")
        self.check_deferred("")
        self.assertEqual(self.count("#view .selected"), 2)
        self.browser.back()
        self.card("lighting")
        self.tour("deferred")

        self.tab("Resources")
        self.press(self.browser.find_element(By.XPATH, "//*[@class='barrier'][contains(., 'read after write on ldr')]"))
        self.wait(lambda: "tonemap (color_write)" in self.text("#card"))
        self.assertIn("sharpen (sampled)", self.text("#card"))
        self.tab("Passes")
        self.assertIn("It writes heat_map, but nothing reads that.", self.text("#view tr:last-child"))
        self.press(self.find("#view th", "pass"))
        self.assertIn("bloom_down_0", self.text("#view tr[data-id]"))
        self.tab("Graph")
        width = self.browser.find_element(By.CSS_SELECTOR, "#view svg").size["width"]
        self.press(self.find("#tools button", "+"))
        self.assertAlmostEqual(self.browser.find_element(By.CSS_SELECTOR, "#view svg").size["width"] / width, 1.5, 2)
        self.tab("Memory")
        self.assertEqual(self.count("#view .block"), len(plan["resources"]))
        self.press(self.browser.find_element(By.XPATH, "//*[contains(@class, 'block')][starts-with(., 'hdr\n')]"))
        hdr = next(each for each in plan["resources"] if each["name"] == "hdr")
        self.assertIn(f"of heap {hdr['heap']}, at offset {hdr['offset']}.", self.card("hdr"))

    def test_queues(self):
        plan = self.open_report(DEFERRED, "--queues", "--force-async")
        self.tab("Queues")
        self.assertEqual(self.count("#view .edge"), sum(len(batch["waits"]) for batch in plan["batches"]))
        self.assertIn("on the compute queue", self.click_pass("ssao"))
        self.shoot("queues")

    def test_a_thousand_passes(self):
        run("weft-bench-views", DEFERRED, self.folder)
        self.open_report(self.folder / "views_16.json")
        self.assertEqual(self.count("#view g[data-id]"), 978)
        self.check_deferred("view7/")
        self.tour("views")
        search = self.browser.find_element(By.ID, "search")
        search.send_keys("VIEW12/bloom_up")
        self.wait(lambda: self.text("#card h3") == "5 FOUND")
        self.assertEqual(self.count("#view g[data-id]:not(.unmatched)"), 5)
        self.tab("Resources")
        self.assertEqual(self.count("#view .top text"), 5)
        search.send_keys("_3", Keys.ENTER)
        self.assertIn("view12/bloom (mip 4) as sampled", self.card("view12/bloom_up_3"))

    def test_hostile_names_stay_text(self):
        self.open_report(self.hostile_frame())
        self.tour("hostile")
        self.tab("Passes")
        for name in HOSTILE:
            self.press(self.find("#view a", name))
            self.card(name)
            self.assertEqual(self.text("#card .source"), name)
        self.assertEqual(self.count("img, #card b"), 0)
        self.assertEqual(self.browser.title, HOSTILE[0] + " · Weft")

    def test_the_demo(self):
        page, trace = self.folder / "demo.html", self.folder / "demo-trace.json"
        run("weft-demo", *SMALL_DEMO, "--frames", 3, "--out", self.folder / "demo.png", "--report", page,
            "--trace", trace, "--inspect-image", "hdr")
        self.browser.get(page.as_uri())
        self.assertIn("Frame 3 took", self.card("weft-demo"))
        self.tour("demo")
        card = self.click_pass("tone map")
        self.assertRegex(card, r"renderer/.*\.[ch]pp:\d+")
        event = [each for each in json.loads(trace.read_text())["traceEvents"] if each["name"] == "tone map"][-1]
        micros = event["dur"]
        shown = self.browser.execute_script("return data.passes[state.selected].time.micros")
        self.assertAlmostEqual(shown, micros, delta=0.01)
        self.assertRegex(card, r"In frame 3 it took [\d.]+ .s on the GPU")
        self.assertRegex(self.click_barrier("read after write"), r"AFTER\s+tone map \(")

    def test_the_live_page(self):
        demo = ServingDemo()
        self.addCleanup(self.browser.get_log, "browser")
        self.addCleanup(demo.stop)
        self.addCleanup(self.browser.get, "about:blank")
        self.browser.get(f"http://127.0.0.1:{demo.port}/#passes")
        self.wait(lambda: "on the GPU in frame" in self.text("#figures"))
        first = self.text("#view")
        self.assertIn("tone map", first)
        self.wait(lambda: self.text("#view") != first)
        advice = self.text("#card")
        self.wait(lambda: self.text("#card") != advice)
        self.assertIn("live", self.text("#status"))
        self.shoot("live")


if __name__ == "__main__":
    unittest.main()
