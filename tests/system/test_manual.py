"""The lesson, the recipes, and what is generated for the manual, for editors and for shells."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
import yaml
from harness import BIN, PATIENCE_S, ROOT, with_ros, with_zenoh
from manual import assert_lesson_was_learnt, commands_in
from testbed import Testbed

RECIPES = {
    "Find the best cure": r"(?s)Which cure is best for 4 robots.*(Recommended|does not decide).*\na server ",
    "Get the files to deploy": r"`robot/` goes to robot 1, .*\n.*`server/` goes to robot 3, .* at 10.0.0.5",
    "Size a fleet": r"discovery +holds_up_to.*\nmulticast +\d.*\nserver +\d",
    "Compare layouts": r"(?s)Not all could meet.*a hub +1/1 .*on each robot +1/1 .*on each computer +1/1 ",
    "See what a viewer costs": r"\nwait \S+ +/robot1/scan +[1-9]",
    "Test a restart": r"\nfastdds +true +[\d.]+ m?s +0 +[1-9]",
    "Find the fault in a capture": r" +network_bytes\n(\d +[\d.]+ m?s +[\d.]+ .iB\n){3}",
    "Measure what security costs": r"participants +none +authentication-only +secure-discovery +\S+\n4 ",
    "Gate a release in CI": r"(?s)status 4\n\*\*Regression: 2 of 2 .*At v1.1, bytes_sent_median got worse",
    "Use a real lab": r"(?s)0 errors.*\n8 +\d +node02 ",
}
NEEDS = {"Find the best cure": [with_ros], "Compare layouts": [with_zenoh]}


def follow(bench, commands, path=BIN):
    done = subprocess.run(
        ["sh", "-ec", commands],
        cwd=bench.path,
        env={**os.environ, "PATH": f"{path}:/usr/bin:/bin:/usr/sbin"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def test_the_lesson_leads_to_its_chart(bench, browser):
    assert_lesson_was_learnt(follow(bench, commands_in("lesson.md")))
    assert len((bench.path / "first.csv").read_text().splitlines()) == 7
    assert (bench.path / "charts/discovery_time_s-by-participants.svg").exists()
    browser.open((bench.path / "first/report.html").as_uri())
    assert "With 16 participants, the best discovery time was" in browser.text("#opening")
    assert browser.texts("#real-main h3")[:2] == ["Discovery time", "Bytes sent"]


def test_no_recipe_is_left_untested():
    assert re.findall(r"^## (.*)", (ROOT / "docs/recipes.md").read_text(), re.MULTILINE) == list(RECIPES)


@pytest.mark.parametrize("heading", [pytest.param(one, marks=NEEDS.get(one, [])) for one in RECIPES])
def test_a_recipe_reaches_its_answer(bench, heading):
    for folder in ("campaigns", "deploy"):
        (bench.path / folder).symlink_to(ROOT / folder)
    path = BIN
    if heading == "Use a real lab":
        bed, path = Testbed(bench, 2), bench.path
        ssh = f'[[ $1 == export ]] || set -- "$@" --ssh-config {bed.ssh_config}'
        bench.script("discobench", f'{ssh}\nexec {" ".join(bed.prefix)} {BIN}/discobench "$@"')
    output = follow(bench, commands_in("recipes.md", heading), path)
    assert re.search(RECIPES[heading], output), output


@pytest.mark.full
@pytest.mark.quiet
@with_ros
def test_the_readmes_capture_becomes_a_decision(bench):
    (bench.path / "campaigns").symlink_to(ROOT / "campaigns")
    (command,) = re.findall(r"^\$ (discobench advise .*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert re.search(r"(?s)\nRecommended: .*\nIts files: discobench config advice ", follow(bench, command))


@pytest.mark.parametrize(
    ("part", "file"),
    [
        ("campaign", "campaign.schema.json"),
        ("keys", "keys.md"),
        ("columns", "columns.md"),
        ("notices", "notices.md"),
        ("cures", "cures.md"),
        ("commands", "commands.md"),
    ],
)
def test_a_generated_page_is_up_to_date(bench, part, file):
    assert bench.discobench("schema", part).stdout == (ROOT / "docs" / file).read_text()


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)


def test_the_json_schema_passes_every_shipped_campaign_and_no_slip():
    schema = json.loads((ROOT / "docs/campaign.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    shipped = list((ROOT / "campaigns").rglob("*.yaml"))
    assert len(shipped) > 20
    for file in shipped:
        validator.validate(yaml.safe_load(file.read_text()))
    for slip in [
        "particpants: 4",
        "discovery: multicats",
        "repetitions: [1, 2]",
        "participants: {from: 2, too: 4}",
        "cases: [{midleware: zenoh}]",
        "groups: {console: {clint: super}}",
        "scenarios: {a: [{crahs: 1}]}",
        "search: {budgt: 1s}",
    ]:
        assert not validator.is_valid(yaml.safe_load(slip)), slip


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tr", ["trend"]),
        ("run --la", ["--lab", "--label"]),
        ("export x --format r", ["readable-markdown"]),
        ("run x --set link_", ["link_rate", "link_delay", "link_jitter"]),
    ],
)
def test_bash_completes_commands_flags_values_and_keys(bench, typed, offered):
    script = f"""
        source {ROOT}/deploy/discobench.bash
        COMP_WORDS=(discobench {typed})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _discobench discobench "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    bench.write("complete", script)
    assert follow(bench, "bash complete").split() == offered
