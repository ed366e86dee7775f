"""The domain of a run, beside a live system on the same network."""

import re

import pytest
from harness import Gate, wait_until
from testbed import QUIET_DOMAIN, Testbed

SMALL = "participants: 4\nrepetitions: 1\nmiddleware: [fastdds, cyclonedds]\n"
LIMIT = "--limit=!node03"


class Live:
    """A ddsperf on the hosts' DDS network, which traces each participant that it finds."""

    def __init__(self, host, domain, more=""):
        self._trace = host.bin.parent / f"trace-{domain}"
        settings = (
            "<General><Interfaces><NetworkInterface name='dds0'/></Interfaces></General>"
            f"<Tracing><Category>discovery</Category><OutputFile>{self._trace}</OutputFile></Tracing>{more}"
        )
        host.spawn("env", f"CYCLONEDDS_URI={settings}", "ddsperf", "-i", str(domain), "pub", "1Hz")
        wait_until(lambda: self._trace.exists() and "new_participant" in self.trace(), "ddsperf is up")

    def trace(self):
        return self._trace.read_text()

    def peers(self):
        return len(re.findall(r"SPDP ST0 .* NEW ", self.trace()))


OFTEN = "<Discovery><SPDPInterval>100ms</SPDPInterval></Discovery>"


def test_a_live_ddsperf_never_sees_a_participant_of_the_run(bench):
    bed = Testbed(bench, 3)
    inside, _, outside = bed.hosts
    live = [Live(outside, 0), Live(outside, QUIET_DOMAIN, OFTEN), Live(inside, QUIET_DOMAIN + 1)]

    run = bed.run(SMALL, LIMIT)
    assert [(row["domain"], row["runs_complete"]) for row in run.rows()] == [(str(QUIET_DOMAIN + 2), "1")] * 2
    assert {row["domain"] for row in run.rows("participant")} == {str(QUIET_DOMAIN + 2)}

    # By now it announces itself only every 8 s, from a host that is not the lab's.
    refused = bed.run(SMALL + "domain: 0", LIMIT, status=2, listen=None)
    assert "campaign.yaml:4: domain: domain 0 is in use: " in refused.stderr
    assert outside.dds_address in refused.stderr and not refused.out.exists()
    assert [one.peers() for one in live] == [0, 0, 0]

    Live(inside, 0)
    wait_until(lambda: live[0].peers() == 1, "the trace shows a participant that does join")


def test_a_domain_that_comes_into_use_gets_no_further_run(bench):
    bed = Testbed(bench, 3)
    gate = Gate(bench)
    run = bed.start(SMALL, LIMIT, "--set=middleware=cyclonedds", *bench.wrapped("cyclonedds", gate.shell))
    gate.await_arrival()
    Live(bed.hosts[2], QUIET_DOMAIN, OFTEN)
    gate.open()
    assert f"domain {QUIET_DOMAIN} has come into use" in run.wait(1).stderr
    assert [row["status"] for row in run.rows("run", "--all-attempts")] == ["invalid"]


def test_domains_count_from_the_key_and_each_participant_keeps_its_own(bench):
    run = bench.run(SMALL + "domain: 7\ndomains: 2", "--lab=local:2")
    assert [(row["domain"], row["runs_complete"]) for row in run.rows()] == [("7", "1")] * 2
    assert [row["domain"] for row in run.rows("participant")] == ["7", "7", "8", "8"] * 2
    assert run.export("--per", "participant").splitlines()[0].split(",").count("domain") == 1


@pytest.mark.parametrize(
    ("middleware", "text"),
    [
        (
            "fastdds",
            "<profiles><participant profile_name='a'><domainId>42</domainId><rtps/></participant></profiles>",
        ),
        ("cyclonedds", "<CycloneDDS><Domain id='42'/></CycloneDDS>"),
        (
            "cyclonedds",
            "<CycloneDDS><Discovery><ExternalDomainId>42</ExternalDomainId></Discovery></CycloneDDS>",
        ),
    ],
)
def test_a_qos_file_of_another_domain_gets_a_message_with_both(bench, middleware, text):
    bench.write("own.xml", text)
    campaign = f"participants: 2\nmiddleware: {middleware}\nqos: own.xml\n"
    said = bench.run(campaign + "domain: 9", "--dry-run", "--lab=local:1").stderr
    assert "own.xml names domain 42, and its settings are measured in domain 9" in said
    assert "names domain" not in bench.run(campaign + "domain: 42", "--dry-run", "--lab=local:1").stderr
