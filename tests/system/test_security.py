"""Security levels: that they work, and that they really protect."""

import sqlite3
import stat
import subprocess
from pathlib import Path

import pytest
from capture import captured_run
from harness import MIDDLEWARES, ROOT, Gate, release_of, wait_until

LEVELS = sorted(path.stem for path in (ROOT / "governance").glob("*.xml"))
KEYED = ["hmac-only", "psk-aes128", "psk-aes256"]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_every_level_completes_with_proof(bench, middleware):
    assert len(LEVELS) == 8
    levels = ["none", *LEVELS, *KEYED, "secure-discovery-sign+psk"]
    run = bench.run(
        f"participants: 5\nrepetitions: 1\nmiddleware: {middleware}\nsecurity: {levels}", "--lab", "local:3"
    )
    points = {point["security"]: point for point in run.rows()}
    assert list(points) == levels and {point["runs_complete"] for point in points.values()} == {"1"}
    for participant in run.rows("participant"):
        authenticates = participant["security"] not in ["none", *KEYED]
        assert participant["peers_authenticated"] == ("4" if authenticates else "0")
        assert bool(participant["authentication_time_s"]) == authenticates
        assert participant["datagrams_rejected"] == "0"
    for level, point in points.items():
        assert (float(point["bytes_sent_handshake_max"]) > 0) == (level in LEVELS), level
        assert point["key_agreement_used"] == point["key_agreement"]
    assert (
        points["secure-discovery"]["key_agreement_used"]
        == {"fastdds": "dh", "cyclonedds": "ecdh"}[middleware]
    )
    assert float(points["secure-discovery"]["bytes_sent_key_exchange_max"]) > 0
    assert float(points["secure-discovery"]["bytes_sent_protected_max"]) > 0
    assert (
        points["psk-aes128"]["bytes_sent_spdp_max"] == points["hmac-only"]["bytes_sent_protected_max"] == "0"
    )


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_rsa_identities_work_and_add_points_only_where_they_apply(bench, middleware):
    run = bench.run(
        f"""
        participants: 3
        repetitions: 1
        middleware: {middleware}
        security: [None, secure_discovery]
        identity: [ECDSA P-256, rsa-2048]
        """
    )
    none, ecdsa, rsa = run.rows()
    assert [p["identity"] for p in (none, ecdsa, rsa)] == ["", "ecdsa-p256", "rsa-2048"]
    assert ecdsa["security"] == "secure-discovery" and rsa["runs_complete"] == "1"


@pytest.mark.parametrize("middleware", MIDDLEWARES)
@pytest.mark.parametrize(
    ("level", "readable"), [("none", True), ("secure-discovery", False), ("psk-aes256", False)]
)
def test_the_topic_name_is_on_the_wire_only_without_protection(bench, middleware, level, readable):
    campaign = f"participants: 4\nrepetitions: 1\nmiddleware: {middleware}\nsecurity: {level}"
    _, capture = captured_run(bench, campaign, middleware, "--lab", "local:4")
    wire = capture.read_bytes()
    assert wire.count(b"RTPS") > 12
    assert (b"discobench_topic_0" in wire) == readable


def outsider(bench, middleware, replacement):
    """Options that give participant 0, a writer, other secrets than the rest have."""
    return bench.wrapped(middleware, f"if [[ $INDEX == 0 ]]; then {replacement}; fi")


def other_authority(bench):
    """Shell lines that swap in an identity, under the same name, from an authority of its own."""
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    for command in [
        ["req", "-x509", *new_key, "-subj", "/CN=other", "-keyout", "ca.key", "-out", "identity_ca.pem"],
        ["req", *new_key, "-subj", "/CN=participant000000", "-keyout", "private_key.pem", "-out", "request"],
        [
            "x509",
            "-req",
            "-in",
            "request",
            "-CA",
            "identity_ca.pem",
            "-CAkey",
            "ca.key",
            "-out",
            "certificate.pem",
        ],
    ]:
        subprocess.run(["openssl", *command], cwd=bench.path, check=True, capture_output=True)
    return f'cp "{bench.path}"/*.pem .'


@pytest.mark.parametrize("middleware", MIDDLEWARES)
@pytest.mark.parametrize("level", ["secure-discovery", "hmac-only", "psk-aes256"])
def test_a_participant_with_other_secrets_is_never_matched(bench, middleware, level):
    replacement = other_authority(bench) if level == "secure-discovery" else "echo another > pre_shared_key"
    campaign = f"participants: 4\nrepetitions: 1\ntimeout: 5s\nmiddleware: {middleware}\nsecurity: {level}"
    run = bench.run(campaign, "--lab", "local:2", *outsider(bench, middleware, replacement), status=3)
    assert [p["matches"] for p in run.rows("participant")] == ["0", "2", "1", "1"]
    assert run.rows("run")[0]["cause"] == "rejected-credentials"


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_peers_that_match_without_authenticating_are_not_complete(bench, middleware):
    campaign = f"participants: 4\nrepetitions: 1\ntimeout: 4s\nmiddleware: {middleware}\n"
    campaign += "security: authentication-only"
    run = bench.run(
        campaign, "--lab", "local:2", *outsider(bench, middleware, other_authority(bench)), status=3
    )
    (row,) = run.rows("run")
    assert (row["participants_complete"], row["phase"], row["discovery_time_s_max"]) == (
        "0",
        "authentication",
        "",
    )


def test_keys_are_private_to_the_run_and_gone_after_it(bench):
    gate = Gate(bench)
    run = bench.start(
        "participants: 2\nrepetitions: 2\nsecurity: secure-discovery+psk",
        *["--lab", "local:1", "--log-level", "debug"],
        *bench.wrapped("fastdds", f'ls -d ../../*/ >> "{bench.path}/folders"; {gate.shell}'),
    )
    gate.await_arrival()
    folder = Path(f"/proc/{wait_until(lambda: run.processes('flock'), 'one waits')[0]}/cwd")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}
    secrets = [
        (folder / "pre_shared_key").read_bytes(),
        (folder / "private_key.pem").read_bytes().splitlines()[1],
    ]
    command_lines = b"".join(Path(f"/proc/{pid}/cmdline").read_bytes() for pid in run.processes("discobench"))
    gate.open()
    run.wait()

    assert len((bench.path / "folders").read_text().splitlines()) == 4  # Each saw its own run's alone
    written = [path.read_bytes() for path in run.out.rglob("*") if path.is_file()]
    for text in [command_lines, run.stderr.encode(), *written]:
        assert b"PRIVATE KEY" not in text and not any(secret in text for secret in secrets)


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_governance_file_is_mended_and_run_in_a_domain_that_it_covers(bench, middleware):
    text = (ROOT / "governance/secure-discovery.xml").read_text().replace("true", "TRUE")
    text = text.replace("<min>0</min><max>230</max>", "<min>200</min>")
    bench.write("mine.xml", "\n".join(line for line in text.splitlines() if "enable_liveliness" not in line))
    run = bench.run(
        f"participants: 4\nrepetitions: 1\ndomains: 2\nmiddleware: {middleware}\nsecurity: mine.xml"
    )
    assert {p["domain"] for p in run.rows("participant")} == {"200", "201"}
    for note in [
        "'TRUE' was read as 'true'",
        "taken as 200 to 230",
        "<enable_liveliness_protection> was taken as false",
    ]:
        assert note in run.stderr and note in run.rows()[0]["overrides"]
    (record,) = sqlite3.connect(run.out / "results.db").execute("SELECT record FROM campaign").fetchone()
    assert "enable_read_access_control" in record


def test_known_ceilings_are_skipped_with_the_reason_unless_asked_for(bench):
    campaign = "security: secure-discovery\nrepetitions: 1\n"
    campaign += "cases:\n- {participants: [2, 102]}\n- {participants: 2, discovery: server}"
    _, large, served = bench.run(campaign, "--set", "timeout=20s", "--dry-run").stdout.split("\npoint ")
    limited = release_of("fastdds") == (2, 9)
    assert ("past 101 participants" in large, "no secure Discovery Server" in served) == (limited, limited)
    assert "skipped" not in bench.run(campaign, "--dry-run", "--set", "known_limits=run").stdout


@pytest.mark.quiet
@pytest.mark.full
def test_fourteen_signing_fastdds_participants_complete_ten_times_in_ten(bench):
    (point,) = bench.run("participants: 14\nrepetitions: 10\nsecurity: secure-discovery-sign").rows()
    assert point["runs_complete"] == "10"
