"""Headless Chromium through chromedriver, and Firefox through its own Marionette protocol."""

import abc
import base64
import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pytest
from product import wait_until

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars""".split()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.always_ask_before_handling_new_types": False,
    "browser.download.viewableInternally.enabledTypes": "",
    # It calls nobody, and starts no process in advance.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "fission.autostart": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 10,
}


class Browser(abc.ABC):
    """What a reader can do, in commands of the WebDriver standard."""

    def __init__(self, downloads: Path) -> None:
        self.downloads = downloads

    @abc.abstractmethod
    def command(self, name: str, **body: Any) -> Any:
        """By its name in Marionette; an element is given as `id`."""

    @abc.abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abc.abstractmethod
    def messages(self) -> list[str]:
        """The errors since the last call."""

    def open(self, url: str, width: int = 1280, height: int = 900) -> None:
        """Also forgets the messages so far."""
        self.command("Navigate", url="about:blank")
        self.resize(width, height)
        self.forget()
        self.command("Navigate", url=url)

    def forget(self) -> None:
        self.messages()

    def value(self, expression: str, *arguments: Any) -> Any:
        return self.command("ExecuteScript", script=f"return {expression}", args=arguments)

    def each(self, selector: str, expression: str = "node.textContent") -> list[Any]:
        nodes = "[...document.querySelectorAll(arguments[0])]"
        return self.value(f"{nodes}.map((node) => {expression})", selector)

    def element(self, selector: str) -> str:
        """The first match, which is scrolled clear of the navigation bar."""
        found = self.command("FindElement", using="css selector", value=selector)
        self.value("arguments[0].scrollIntoView({block: 'center'})", found)
        return next(iter(found.values()))

    def click(self, selector: str) -> None:
        self.command("ElementClick", id=self.element(selector))

    def type(self, selector: str, text: str) -> None:
        """Replaces what the field holds, by keys."""
        select_all, delete = "\ue009a", "\ue003"
        field = self.element(selector)
        for keys in (select_all, delete + text):
            self.command("ElementSendKeys", id=field, text=keys)

    def paste(self, selector: str, text: str) -> None:
        """The same in one step, so that the page is drawn once."""
        field = "Object.assign(document.querySelector(arguments[0]), {value: arguments[1]})"
        self.value(f"{field}.dispatchEvent(new Event('input'))", selector, text)

    def save(self, selector: str, name: str) -> str:
        """Clicks, and gives the file that comes of it."""
        file = self.downloads / name
        self.click(selector)
        wait_until(lambda: file.exists() and file.stat().st_size > 0)
        text = file.read_bytes().decode()
        file.unlink()
        return text

    def screenshot(self) -> bytes:
        return base64.b64decode(self.command("TakeScreenshot", full=False))

    def pdf(self) -> bytes:
        a4_cm = {"width": 21.0, "height": 29.7}
        return base64.b64decode(self.command("Print", page=a4_cm, shrinkToFit=False))


def call(url: str, body: Any = None, method: str = "POST") -> Any:
    request = urllib.request.Request(url, json.dumps(body or {}).encode(), method=method)
    try:
        with DIRECT.open(request, timeout=180) as response:
            return json.load(response)["value"]
    except urllib.error.HTTPError as error:
        raise AssertionError(json.load(error)["value"]["message"]) from None


class Chromium(Browser):
    PATHS = {
        "Navigate": "url",
        "ExecuteScript": "execute/sync",
        "FindElement": "element",
        "ElementClick": "element/{id}/click",
        "ElementSendKeys": "element/{id}/value",
        "TakeScreenshot": "screenshot",
    }

    def __init__(self, session: str, downloads: Path) -> None:
        super().__init__(downloads)
        self.session = session

    def command(self, name: str, **body: Any) -> Any:
        path = self.PATHS.get(name, name.lower()).format(**body)
        return call(f"{self.session}/{path}", body, "GET" if path == "screenshot" else "POST")

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        command = {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        call(f"{self.session}/goog/cdp/execute", command)

    def forget(self) -> None:
        super().forget()
        self.requests()

    def messages(self) -> list[str]:
        return [entry["message"] for entry in call(f"{self.session}/se/log", {"type": "browser"})]

    def requests(self) -> list[str]:
        """The addresses asked for since the last call."""
        log = call(f"{self.session}/se/log", {"type": "performance"})
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        urls = [event["params"]["request"]["url"] for event in sent]
        return [url for url in urls if not url.startswith("data:")]


class Firefox(Browser):
    """Each message of Marionette is its length, a colon and JSON."""

    def __init__(self, link: BinaryIO, downloads: Path) -> None:
        super().__init__(downloads)
        self.link = link
        self.receive()
        self.command("NewSession")

    def receive(self) -> Any:
        length = b""
        while (digit := self.link.read(1)) != b":":
            assert digit, "Firefox has ended"
            length += digit
        return json.loads(self.link.read(int(length)))

    def command(self, name: str, **body: Any) -> Any:
        message = json.dumps([0, 0, f"WebDriver:{name}", body]).encode()
        self.link.write(b"%d:%s" % (len(message), message))
        self.link.flush()
        _, _, error, result = self.receive()
        assert not error, error["message"]
        return result.get("value")

    def resize(self, width: int, height: int) -> None:
        """Its window is never narrower than 500 pixels."""
        self.command("SetWindowRect", width=width, height=height)

    def open(self, url: str, width: int = 1280, height: int = 900) -> None:
        super().open(url, width, height)
        self.value(
            "addEventListener('error', (event) => (window.errors ??= []).push(event.message))"
        )

    def messages(self) -> list[str]:
        """Marionette cannot read the console, so these are the exceptions after loading."""
        return self.value("window.errors?.splice(0) ?? []")


@contextlib.contextmanager
def chromium(folder: Path) -> Iterator[Chromium]:
    program, driver = (shutil.which(name) or "" for name in ("chromium", "chromedriver"))
    if not program or not driver:
        pytest.skip("chromium and chromedriver are not on PATH")
    flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    downloads = folder / "downloads"
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    wanted = {
        "goog:chromeOptions": {"binary": program, "args": flags, "prefs": preferences},
        "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
    }
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(
            subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, text=True)
        )
        stack.callback(process.terminate)
        assert process.stdout
        ports = (re.search(r"successfully on port (\d+)", line) for line in process.stdout)
        sessions = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
        started = call(sessions, {"capabilities": {"alwaysMatch": wanted}})
        session = f"{sessions}/{started['sessionId']}"
        stack.callback(call, session, method="DELETE")
        yield Chromium(session, downloads)


@contextlib.contextmanager
def firefox(folder: Path) -> Iterator[Firefox]:
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox-esr is not on PATH")
    profile, downloads = folder / "profile", folder / "downloads"
    for made in (profile, downloads):
        made.mkdir(parents=True)
    preferences = FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "firefox.log").open("w"))
        home = os.environ | {"HOME": str(folder)}
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, env=home))
        stack.callback(process.terminate)
        announced = profile / "MarionetteActivePort"
        port = int(wait_until(lambda: announced.exists() and announced.read_text(), 180))
        link = stack.enter_context(socket.create_connection(("127.0.0.1", port), 180))
        yield Firefox(stack.enter_context(link.makefile("rwb")), downloads)
