"""Headless Chromium and Firefox behind one small interface, for local files alone.

Playwright drives Chromium. It drives only its own build of Firefox, so an ordinary one is spoken to
in WebDriver BiDi, the W3C's protocol.
"""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager

# These stop the browsers' own traffic, which has nothing to do with the page.
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
HEIGHT = 700
KEYS = {"Home": "\ue011", "End": "\ue010", "ArrowRight": "\ue014", "Escape": "\ue00c"}
SHORTHAND = """const $ = (s) => document.querySelector(s);
const $$ = (s) => [...document.querySelectorAll(s)];
const top = (s) => $(s).getBoundingClientRect().top;"""


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"these tests need {names[0]} on PATH"
    return found


class Tab:
    """`faults` collects what a page logs, and what it asks for beyond local files."""

    def __call__(self, expression, *values):
        """The value of some JavaScript, in which `values`, `$`, `$$` and `top` are defined."""
        given = f"const values = {json.dumps(values)};"
        answer = f"return JSON.stringify([await ({expression})]);"
        script = f"(async () => {{ {SHORTHAND} {given} {answer} }})()"
        return json.loads(self.evaluate(script))[0]

    def wait(self, expression):
        deadline = time.monotonic() + 30
        while not self(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)

    def click(self, selector):
        """With the mouse, near the element's top left corner, after scrolling to it if need be."""
        self("$(values[0]).scrollIntoView({block: 'nearest', inline: 'start'})", selector)
        box = self("$(values[0]).getBoundingClientRect()", selector)
        across, down = min(box["width"] / 2, 90), min(box["height"] / 2, 90)
        self.mouse(round(box["x"] + across), round(box["y"] + down))

    def press(self, selector, key):
        self("$(values[0]).focus()", selector)
        self.key(key)

    def asked(self, address):
        if not address.startswith(("file:", "data:", "blob:")):
            self.faults.append(address)


class ChromiumTab(Tab):
    def __init__(self, browser, file, width, **options):
        self.faults = []
        viewport = {"width": width, "height": HEIGHT}
        self.page = page = browser.new_page(offline=True, viewport=viewport, **options)
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", self.faults.append)
        page.on("request", lambda request: self.asked(request.url))
        page.goto(file.as_uri())
        self.evaluate, self.close = page.evaluate, page.close
        self.mouse, self.key = page.mouse.click, page.keyboard.press

    def follow_and_come_back(self, link):
        with self.page.expect_navigation():
            self.page.locator(link).first.click()
        self.page.go_back()


class FirefoxTab(Tab):
    def __init__(self, connection, file, width):
        self.connection, self.faults, self.sent = connection, [], 0
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.command("browsingContext.setViewport", viewport={"width": width, "height": HEIGHT})
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.send("session.subscribe", events=events, contexts=[self.context])
        self.command("browsingContext.navigate", url=file.as_uri(), wait="complete")

    def send(self, method, **params):
        self.sent += 1
        self.connection.send(json.dumps({"id": self.sent, "method": method, "params": params}))
        while (message := json.loads(self.connection.recv(timeout=60)))["type"] == "event":
            if message["method"] == "log.entryAdded":
                self.faults.append(message["params"]["text"])
            else:
                self.asked(message["params"]["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def command(self, method, **params):
        return self.send(method, context=self.context, **params)

    def evaluate(self, script):
        target = {"context": self.context}
        done = self.send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return done["result"]["value"]

    def act(self, device, *actions):
        self.command(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def mouse(self, x, y):
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", {"type": "pointerMove", "x": x, "y": y}, *presses)

    def key(self, key):
        self.act("key", *({"type": kind, "value": KEYS[key]} for kind in ("keyDown", "keyUp")))

    def follow_and_come_back(self, link):
        self.command(
            "browsingContext.navigate", url=self("$(values[0]).href", link), wait="complete"
        )
        self.command("browsingContext.traverseHistory", delta=-1)
        self.wait("$('article') && document.readyState === 'complete'")

    def close(self):
        self.command("browsingContext.close")


@contextmanager
def chromium():
    """Gives what opens a file in a new tab."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)
        yield lambda file, width, **options: ChromiumTab(browser, file, width, **options)


@contextmanager
def firefox(profile):
    from websockets.sync.client import connect

    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in QUIET_FIREFOX.items())
    (profile / "user.js").write_text("".join(lines))
    options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    command, listening = (
        [program("firefox", "firefox-esr"), *options],
        "WebDriver BiDi listening on ",
    )
    log = profile / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, stdout=stream, stderr=stream) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while listening not in (said := log.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, said
                time.sleep(0.1)
            address = said.partition(listening)[2].split()[0]
            with connect(f"{address}/session", proxy=None, max_size=None) as connection:
                start = {"id": 0, "method": "session.new", "params": {"capabilities": {}}}
                connection.send(json.dumps(start))
                connection.recv(timeout=120)
                yield lambda file, width: FirefoxTab(connection, file, width)
        finally:
            process.terminate()
