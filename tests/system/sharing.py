"""A pytest plugin by which the workers of pytest-xdist share the machine.

Most tests wait more than they compute, so several run at once. One that is marked `quiet` runs alone.
"""

import fcntl
import os

import pytest

FOR_EACH_WORKER = {"chromium", "tmp_path_factory"}


def is_quiet(item):
    return item.get_closest_marker("quiet") is not None


def pytest_configure(config):
    # Linux shares the CPU out by session, so one test's crowd of participants cannot starve another test.
    if hasattr(config, "workerinput"):
        os.setsid()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a fixture go to one worker, so that its run is made once."""
    for item in items:
        for name, (*_, fixture) in item._fixtureinfo.name2fixturedefs.items():
            if fixture.scope != "function" and name not in FOR_EACH_WORKER:
                item.add_marker(pytest.mark.xdist_group(fixture.func.__module__))
    items.sort(key=is_quiet)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with open(__file__) as machine:
        fcntl.flock(machine, fcntl.LOCK_EX if is_quiet(item) else fcntl.LOCK_SH)
        yield
