"""The commands of the manual's pages."""

import re

from harness import ROOT


def commands_in(page, heading=None):
    """The text of its `sh` blocks, or of those under one heading."""
    text = (ROOT / "docs" / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def assert_lesson_was_learnt(output):
    assert re.search(r"^participants +fastdds +cyclonedds\n(\d+( +[\d.]+ m?s){2}\n){3}", output, re.MULTILINE)
    assert output.count(" 2/2 ") == output.count(" 3/3 ") == 6
