"""The page in Firefox, with Gecko's own input-method machinery.

Playwright drives only a Firefox of its own making, so this uses Mozilla's Marionette.
"""

import shutil
import socket
from pathlib import Path

import pytest
from marionette_driver.marionette import Marionette
from serving import serving, wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Run scripts/setup_programs.sh for Firefox.")

KEYBOARD = """
    const [action, text, modifiers] = arguments;
    window.ime ??= Cc["@mozilla.org/text-input-processor;1"]
        .createInstance(Ci.nsITextInputProcessor);
    const { ime } = window;
    ime.beginInputTransactionForTests(window);
    const key = (key) => new KeyboardEvent("", {
        key, code: /^\\d$/.test(key) ? `Digit${key}` : /^[BE]./.test(key) ? key : "",
        keyCode: KeyboardEvent[`DOM_VK_${key == "Backspace" ? "BACK_SPACE" : key.toUpperCase()}`],
    });
    if (action == "compose") {
        ime.setPendingCompositionString(text);
        ime.appendClauseToPendingComposition(text.length, ime.ATTR_RAW_CLAUSE);
        ime.setCaretInPendingComposition(text.length);
        ime.flushPendingComposition(key("Process"));
    } else if (action == "commit") {
        ime.commitComposition(key(text));
    } else {
        for (const each of [...modifiers, text]) ime.keydown(key(each));
        for (const each of [text, ...modifiers]) ime.keyup(key(each));
    }"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def read(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def shows(self, text):
        wait_until(lambda: self.read("document.querySelector('#box')?.value") == text)

    def keyboard(self, action, text, *modifiers):
        with self.driver.using_context("chrome"):
            self.driver.execute_script(KEYBOARD, [action, text, modifiers], sandbox="system")

    def compose(self, *stages, ending="Process"):
        for stage in stages:
            self.keyboard("compose", stage)
        if ending:
            self.keyboard("commit", ending)

    def start(self, server, user, sources, drafts):
        self.driver.navigate(server.url)
        wait_until(lambda: self.driver.find_element("id", "sources").is_displayed())
        for field, text in {"user": user, "sources": sources, "drafts": drafts}.items():
            self.driver.find_element("id", field).clear()
            self.driver.find_element("id", field).send_keys(text)
        self.driver.find_element("css selector", "#start > button").click()
        wait_until(lambda: self.read("document.activeElement.id") == "box")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("gecko") / "model", "--create") as running:
        yield running


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=str(Path(FIREFOX).resolve()),
        port=port,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        startup_timeout=300,
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_korean_is_composed_while_a_lesson_arrives_and_survives_a_reload(firefox, server):
    sources, drafts = "I bought a phone\nThe phone is new", "샀다, 핸드폰\n핸드폰 새것"
    firefox.start(server, "ko", sources, drafts)
    for _ in "핸드폰":
        firefox.keyboard("press", "Backspace")
    for stages in ("ㅅ스", "ㅁ마", "ㅌ트"):
        firefox.compose(*stages)
    firefox.compose(*"ㅍ포폰", ending="Enter")
    firefox.shows("샀다, 스마트폰")
    assert firefox.read("document.querySelector('.active .number').textContent") == "1"

    # The lesson is made to come in the middle of a syllable.
    firefox.read(
        "void (window.fetch = ((real, gate) => (...request) => gate.then(() => real(...request)))"
        "(fetch.bind(window), new Promise((open) => { window.openGate = open; })))"
    )
    firefox.keyboard("press", "Enter")
    firefox.keyboard("press", " ")
    firefox.compose(*"ㅁ마", ending=None)
    firefox.read("window.openGate()")
    wait_until(lambda: firefox.read("document.querySelector('#rules .rewrite') !== null"))
    firefox.compose("맞")
    firefox.shows("스마트폰 새것 맞")
    firefox.compose(*"ㅇ아")
    firefox.shows("스마트폰 새것 맞아")
    firefox.keyboard("press", "z", "Control")
    firefox.shows("스마트폰 새것 맞")
    firefox.keyboard("press", "1", "Control", "Shift")
    firefox.shows("핸드폰 새것 맞")
    firefox.driver.refresh()
    firefox.shows("핸드폰 새것 맞")
    assert [row["pe"] for row in server.ok("GET", "v1/export", user="ko")] == ["샀다, 스마트폰"]


def test_arabic_with_a_placeholder_is_typed_right_to_left(firefox, server):
    firefox.start(server, "ar", "%1$s sent it", "%1$s أرسل")
    firefox.keyboard("press", "ه")
    firefox.shows("\u2066%1$s\u2069 أرسله")
    assert firefox.read("getComputedStyle(document.querySelector('#box')).direction") == "rtl"
    firefox.keyboard("press", "Enter")
    rows = wait_until(lambda: server.ok("GET", "v1/export", user="ar"))
    assert [row["pe"] for row in rows] == ["%1$s أرسله"]
