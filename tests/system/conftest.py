import contextlib
import os
import re
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "browser")

from harness import BIN, NOBODY, Workspace  # noqa: E402
from sharing import (  # noqa: E402, F401
    pytest_collection_modifyitems,
    pytest_configure,
    pytest_runtest_protocol,
)

# What LeakSanitizer says when its program is killed during the check at exit.
CUT_SHORT = re.compile(r".*(Unable to get registers from thread|Running thread \d+ was not suspended).*")


@pytest.fixture(autouse=True)
def no_sanitizer_reports():
    """In a sanitized build, from any of the programs, even another worker's: see tests/sanitizers."""
    yield
    found = ""
    for report in (BIN.parent / "sanitizer-reports").glob("report.*"):
        with contextlib.suppress(FileNotFoundError):  # Another worker has taken it
            text = report.read_text(errors="replace")
            if CUT_SHORT.sub("", text).strip():
                kept = report.rename(report.with_name(f"failed-{report.name}"))  # Its program may write on
                found += f"{kept}:\n{text}\n"
    assert not found, found


@pytest.fixture
def bench(tmp_path):
    """A folder to run discobench in. Whatever a test leaves running is ended."""
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    from browser import Browser  # Only the tests of the pages need Selenium

    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    """With an empty console. It leaves its page afterwards, which would go on asking for the state."""
    chromium.reset()
    yield chromium
    chromium.reset()


@pytest.fixture(scope="session")
def protos(tmp_path_factory):
    """Its tests share one worker, as they must: their agents use this machine's own loopback."""
    from rpc import compile_protos  # Only some tests need gRPC

    return compile_protos(tmp_path_factory.mktemp("protos"))


@pytest.fixture
def unprivileged():
    """A workspace, and the options that start a campaign in it as an ordinary user."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.own_programs()
        user = {}
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        yield workspace, user
        workspace.close()
