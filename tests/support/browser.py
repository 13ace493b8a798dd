"""Headless Chromium, driven through chromedriver's HTTP protocol."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from product import wait_until

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars""".split()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(url: str, body: Any = None, method: str = "POST") -> Any:
    request = urllib.request.Request(url, json.dumps(body or {}).encode(), method=method)
    try:
        with DIRECT.open(request, timeout=180) as response:
            return json.load(response)["value"]
    except urllib.error.HTTPError as error:
        raise AssertionError(json.load(error)["value"]["message"]) from None


class Browser:
    def __init__(self, session: str, downloads: Path) -> None:
        self.session = session
        self.downloads = downloads

    def open(self, url: str, width: int = 1280, height: int = 900) -> None:
        """Also forgets the messages and requests so far."""
        call(f"{self.session}/url", {"url": "about:blank"})
        self.resize(width, height)
        self.messages()
        self.requests()
        call(f"{self.session}/url", {"url": url})

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        command = {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        call(f"{self.session}/goog/cdp/execute", command)

    def value(self, expression: str, *arguments: Any) -> Any:
        script = {"script": f"return {expression}", "args": arguments}
        return call(f"{self.session}/execute/sync", script)

    def each(self, selector: str, expression: str = "node.textContent") -> list[Any]:
        nodes = "[...document.querySelectorAll(arguments[0])]"
        return self.value(f"{nodes}.map((node) => {expression})", selector)

    def element(self, selector: str) -> str:
        """The address of the first match, which is scrolled clear of the navigation bar."""
        found = call(f"{self.session}/element", {"using": "css selector", "value": selector})
        self.value("arguments[0].scrollIntoView({block: 'center'})", found)
        return f"{self.session}/element/{next(iter(found.values()))}"

    def click(self, selector: str) -> None:
        call(f"{self.element(selector)}/click")

    def type(self, selector: str, text: str) -> None:
        """Replaces what the field holds, by keys."""
        select_all_and_delete = "\ue009a\ue000\ue003"
        call(f"{self.element(selector)}/value", {"text": select_all_and_delete + text})

    def messages(self) -> list[str]:
        """What the console has shown since the last call."""
        return [entry["message"] for entry in call(f"{self.session}/se/log", {"type": "browser"})]

    def requests(self) -> list[str]:
        """The addresses asked for since the last call."""
        log = call(f"{self.session}/se/log", {"type": "performance"})
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        urls = [event["params"]["request"]["url"] for event in sent]
        return [url for url in urls if not url.startswith("data:")]

    def downloaded(self, name: str) -> str:
        file = self.downloads / name
        wait_until(lambda: file.exists() and file.stat().st_size > 0)
        return file.read_text()

    def screenshot(self) -> bytes:
        return base64.b64decode(call(f"{self.session}/screenshot", method="GET"))


@contextlib.contextmanager
def chromium(folder: Path) -> Iterator[Browser]:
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
        yield Browser(session, downloads)
