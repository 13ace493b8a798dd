"""What the tests of the report share. They run in one process, so each of these is made once."""

import pytest
from browser import chromium, firefox
from product import submit
from report_page import ALLOYS, report


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture(scope="session")
def firefox_browser(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.fixture(params=["browser", "firefox_browser"], ids=["chromium", "firefox"])
def any_browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def alloys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "alloys"
    submit(folder, ALLOYS + "calphad: {scheil: true}\n")
    return folder


@pytest.fixture(scope="session")
def alloys_page(alloys):
    return report(alloys, "--scheil-paths", 4).rename(alloys.parent / "shared.html")
