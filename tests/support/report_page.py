"""Writing a report, and reading it in a browser."""

import json
import re

import pytest
from browser import Chromium
from product import run

ALLOYS = "candidates: {elements: [Cr, Hf, Mo, Nb, Re, Ta, W], prototypes: [AB, A3B, ABC]}\n"
DATA = re.compile(r'(?<=type="application/json">).*?(?=</script>)', re.S)
IN_ONE_PROCESS = pytest.mark.xdist_group("report")


def report(folder, *args):
    file = folder.parent / "report.html"
    run("report", folder, "-o", file, *args)
    return file


def data_of(file):
    return json.loads(DATA.search(file.read_text())[0])


def with_data(file, data, copy):
    """Writes the page `file` with other data to `copy`."""
    text = json.dumps(data).replace("<", "\\u003c")
    copy.write_text(DATA.sub(lambda _: text, file.read_text()))
    return copy


def visit(browser, file, width=1280, view=""):
    """Every page must be whole, silent, offline and no wider than its window."""
    browser.open(file.as_uri() + view, width)
    assert browser.messages() == [] and browser.each("#paragraph") != []
    if isinstance(browser, Chromium):
        assert browser.requests() == [file.as_uri()]
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    faults = "/NaN|undefined|Infinity|null/.exec(node.innerHTML)"
    assert browser.each("main, dialog", faults) == [None, None]


def figures(browser):
    return set(browser.each("figure", "node.dataset.figure"))


def listed(browser):
    return browser.each("#rows tbody tr", "node.dataset.name")


def marks(browser, figure):
    """The place of each point of a figure, by candidate."""
    place = (
        r"[node.dataset.name, ...node.getAttribute('d').match(/[\d.]+/g).slice(0, 2).map(Number)]"
    )
    found = browser.each(f"[data-figure={figure}] path[data-name]", place)
    return {name: (x, y) for name, x, y in found}
