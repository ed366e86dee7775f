import pytest

pytest.register_assert_rewrite("harness")

from harness import Workspace  # noqa: E402


@pytest.fixture
def bench(tmp_path):
    """A folder to run discobench in. Whatever a test leaves running is ended."""
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()
