"""`hteflow serve`, on a port of its own choice on this machine."""

import contextlib
import http.client
import json
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from product import BINARY, run, submit, wait_until
from report_page import IN_ONE_PROCESS

pytestmark = IN_ONE_PROCESS


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve") / "campaign"
    submit(folder, "candidates: {formulas: [MoNb, MoTa]}")
    return folder


class Server:
    def __init__(self, process):
        self.process = process
        announced = json.loads(process.stdout.readline())
        self.url, self.port = announced["url"], announced["port"]
        self.query = f"?{urlsplit(self.url).query}"

    def ask(self, target, method="GET", body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 30)) as link:
            link.request(method, target, body, headers)
            response = link.getresponse()
            return response.status, response.read().decode(), response.headers

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), 30)


@contextlib.contextmanager
def serving(folder, *args):
    command = [BINARY, "serve", folder, "--json", *args]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def server(finished):
    with serving(finished) as started:
        yield started


def test_it_listens_on_loopback_alone(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{server.port:04X}")]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_every_request_needs_the_token_of_this_run(finished, server):
    status, page, headers = server.ask("/" + server.query)
    assert status == 200 and "MoNb" in page and headers["Referrer-Policy"] == "no-referrer"
    with serving(finished) as other:
        assert len(other.query) >= len("?token=") + 32
        for query in ("", "?token=", server.query[:-1], server.query + "0", other.query):
            for path in ("/", "/data"):
                status, text, _ = server.ask(path + query)
                assert status == 403 and "MoNb" not in text
    with serving(finished, "--no-token") as public:
        assert public.ask("/")[0] == 200
        assert public.ask("/", Host="elsewhere.invalid")[0] == 403


def test_a_tunnel_may_end_on_any_port_but_under_no_other_name(server):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:9000", "[::1]"):
        assert server.ask("/" + server.query, Host=host)[0] == 200
    for host in ("", "elsewhere.invalid", "localhost.invalid:80", "localhost:80.invalid"):
        assert server.ask("/" + server.query, Host=host)[0] == 403


def test_it_serves_no_file_and_takes_no_change(server):
    for path in ("/campaign.db", "/dataset.csv", "/../campaign/workflow.yaml", "/data/"):
        assert server.ask(path + server.query)[:2] == (404, "")
    for method in ("POST", "PUT", "DELETE"):
        assert server.ask("/data" + server.query, method)[0] == 405


def test_unchanged_data_is_not_sent_again(server):
    status, text, headers = server.ask("/data" + server.query)
    assert status == 200 and len(json.loads(text)["rows"]) == 2
    assert server.ask("/data" + server.query, **{"If-None-Match": headers["ETag"]})[:2] == (304, "")


def test_idle_and_malformed_connections_lock_nobody_out(server):
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(server.connect()) for _ in range(80)]
        assert server.ask("/" + server.query)[0] == 200
        idle[0].settimeout(5)
        assert idle[0].recv(1) == b"", "the oldest makes room at once"
        for request in (b"hello\r\n\r\n", b"GET / HTTP/1.1\r\nCookie: " + b"x" * 40_000):
            with server.connect() as link, contextlib.suppress(ConnectionError):
                link.sendall(request)
                assert link.recv(12) == b"HTTP/1.1 400"
        assert idle[-1].recv(1) == b"", "the others time out"
    assert server.ask("/" + server.query)[0] == 200


def test_mistakes_are_named(finished, server, tmp_path):
    assert "cannot listen" in run("serve", finished, "--port", server.port, status=1).stderr
    assert "between 0 and 65535" in run("serve", finished, "--port", 70000, status=2).stderr
    run("serve", tmp_path, status=2)


def test_the_page_follows_the_campaign_and_keeps_the_readers_place(
    browser, firefox_browser, finished, tmp_path
):
    """Both browsers watch at once, since most of this is waiting."""
    folder = shutil.copytree(finished, tmp_path / "campaign")
    browsers = (browser, firefox_browser)

    def wait_for(selector, test):
        for one in browsers:
            wait_until(lambda one=one: time.sleep(0.4) or test(one.each(selector)))

    with serving(folder) as live:
        for one in browsers:
            one.open(live.url)
            one.type("#search", "Mo")
            assert one.each("#tally") == ["2 of 2"]
        run("resume", folder, "--wait", "--set", "candidates.formulas=[MoNb,MoTa,MoW,TaW]")
        wait_for("#rows .badge", lambda states: states == ["finished"] * 3)
        for one in browsers:
            assert one.each("#tally") == ["3 of 4"]
            assert one.value("document.activeElement.id") == "search"
            one.value("document.activeElement.blur()")
            one.each("#rows [data-name=MoTa]", "getSelection().selectAllChildren(node)")
        selected = "getSelection().getRangeAt(0).toString()"
        before = browser.value(selected)
        run("resume", folder, "--wait", "--add", "MoV")
        wait_for("#rows .badge", lambda states: states == ["finished"] * 4)
        for one in browsers:
            assert one.value(selected) == before and before.startswith("MoTa")
            assert one.messages() == []
        assert {urlsplit(url).port for url in browser.requests()} == {live.port}

        live.process.send_signal(signal.SIGSTOP)
        try:
            wait_for("#connection", lambda said: said == ["not live: the server does not answer"])
        finally:
            live.process.send_signal(signal.SIGCONT)
        folder.rename(tmp_path / "moved")
        wait_for("#connection", lambda said: "not live" in said[0] and "answer" not in said[0])
        for one in browsers:
            one.value("scrollTo(0, document.body.scrollHeight)")
            assert 0 <= one.each("#connection", "node.getBoundingClientRect().top")[0] < 80
            one.open("about:blank")
