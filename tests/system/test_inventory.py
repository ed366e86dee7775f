"""Inventories give the hosts, addresses, users and ports that Ansible itself reads from them."""

import json
import random
import subprocess

import pytest
from harness import by_default

SAMPLES = {
    "ungrouped in INI": {"hosts": "a\nb\n[g]\nb\n[ungrouped:vars]\nansible_user=loose\n"},
    "ungrouped in YAML": {
        "hosts.yml": "all: {hosts: {a: , b: }, children: {g: {hosts: b},\n"
        "  ungrouped: {vars: {ansible_port: 5}}}}"
    },
    "a folder beside a file": {
        "hosts": "a",
        "group_vars/all/10.yml": "ansible_user: folder\nansible_host: 192.0.2.1",
        "group_vars/all/10/more": "ansible_host: 192.0.2.2",
        "group_vars/all/old.d/x.yml": "ansible_user: old",
        "group_vars/all.yml": "ansible_user: file\nansible_port: 9",
    },
    "a port on a second mention": {"hosts": "h1\nh2:21\n[g]\nh1:2222\nh2:2222\n"},
    "a duplicate key": {"hosts": "a", "group_vars/all.yml": "ansible_user: ann\nansible_user: bob"},
    "priorities below 1": {
        "hosts": "[x]\na\n[y]\na\n[z]\na\n[x:vars]\nansible_user=x\n[y:vars]\nansible_user=y\n"
        "ansible_port=2\nansible_group_priority=0\n[z:vars]\nansible_port=3\nansible_group_priority=-4"
    },
    "a folder": {
        "hosts/10-rack": "[rack]\nn[1:2]",
        "hosts/20/site.yml": "site: {children: rack, vars: {ansible_user: site}, hosts: {m: }}",
        "hosts/30-ports": "[rack:vars]\nansible_port=30",
        "hosts/README.md": "Our hosts",
        "hosts/10-rack~": "gone",
        "hosts/host_vars/m.yml": "ansible_port: 40",
    },
    "a shell's words": {"hosts": 'a note=x#y ansible_port=2\nb ansible_user="LAB\\ann"'},
    "options for ssh": {"hosts": "a ansible_ssh_args=-C"},
}
WARNINGS = {
    "a folder beside a file": "all.yml is not read",
    "a port on a second mention": "hosts:4: this port is not used",
    "a duplicate key": "all.yml:2: this key replaces the same one on line 1",
    "options for ssh": "ansible_ssh_args is not used",
}


def lay_out(bench, files):
    for name, text in files.items():
        (bench.path / name).parent.mkdir(parents=True, exist_ok=True)
        bench.write(name, text)
    return next(iter(files)).split("/")[0]


def ansible(bench, *command):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(bench.path / ".home"), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, cwd=bench.path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Failed to parse" not in done.stderr, done.stderr
    return done.stdout


def as_ansible_reads(bench, inventory):
    listing = json.loads(ansible(bench, "ansible-inventory", "-i", inventory, "--list"))
    variables = listing.pop("_meta")["hostvars"]
    hosts = {host: variables.get(host, {}) for group in listing.values() for host in group.get("hosts", [])}
    return {
        host: [own.get("ansible_host", host), own.get("ansible_user", "-"), str(own.get("ansible_port", "-"))]
        for host, own in hosts.items()
    }


def as_we_read(bench, inventory, *options):
    done = bench.discobench("doctor", "--list-hosts", "--lab", inventory, *options)
    rows = [line.split() for line in done.stdout.splitlines()[1:]]
    return {row[0]: row[1:4] for row in rows}, done.stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_an_inventory_reads_as_in_ansible(bench, name):
    inventory = lay_out(bench, SAMPLES[name])
    hosts, said = as_we_read(bench, inventory)
    assert hosts == as_ansible_reads(bench, inventory)
    assert WARNINGS[name] in said if name in WARNINGS else said == ""


@pytest.mark.parametrize(
    "limit", ["a:b", "a,&b", "!n2:&a:all", r"~n\d$,!b", "a[1:]:m*", "both[-1]", "@some", "ungrouped"]
)
def test_a_limit_takes_the_hosts_that_it_takes_in_ansible(bench, limit):
    lay_out(bench, {"hosts": "x\nn1\n[a]\nn[1:3]\n[b]\nn3\nm1\n[both:children]\na\nb", "some": "n2\nb\n"})
    listed = ansible(bench, "ansible", "-i", "hosts", "all", "--list-hosts", "--limit", limit).split()[2:]
    assert sorted(as_we_read(bench, "hosts", "--limit", limit)[0]) == sorted(listed)


def generated(seed):
    """A folder of an INI and a YAML file, with nested groups and variables at every level of precedence."""
    pick = random.Random(seed)
    hosts = [f"h{number}" for number in range(40)]
    groups = [f"{pick.choice('aZ_')}{number}" for number in range(12)]

    def variables(chance=0.3):
        number = pick.randrange(1, 250)
        values = {"ansible_user": f"u{number}", "ansible_port": number, "ansible_host": f"192.0.2.{number}"}
        return {name: value for name, value in values.items() if pick.random() < chance}

    def members():
        return {
            host + pick.choice(["", "", f":{pick.randrange(1, 99)}"]): variables(0.1)
            for host in pick.sample(hosts, 4)
        }

    def as_ini(values, separator):
        return separator.join(f"{name}={value}" for name, value in values.items())

    ini, yaml, files = [], {}, {}
    for place, group in enumerate(["ungrouped", "all", *groups]):
        own = variables() | ({"ansible_group_priority": pick.randrange(-1, 3)} if pick.random() < 0.4 else {})
        earlier = groups[: max(place - 2, 0)]
        children = pick.sample(earlier, min(len(earlier), pick.randrange(3)))
        if place < 2 or pick.random() < 0.5:
            ini += [f"[{group}]", *(f"{host} {as_ini(values, ' ')}" for host, values in members().items())]
            ini += [f"[{group}:vars]", as_ini(own, "\n"), f"[{group}:children]", *children]
            ini += [f"[{child}]" for child in children]
        else:
            yaml[group] = {"hosts": members(), "vars": own, "children": dict.fromkeys(children)}
    for folder, names in (("group_vars", ["all", "ungrouped", *groups]), ("host_vars", hosts)):
        for name in names:
            for ending in (pick.choice(["", "/a.yml"]), ".yml", ".json"):
                if pick.random() < 0.1:
                    files[f"hosts/{folder}/{name}{ending}"] = json.dumps(variables(0.5))
    return {
        f"hosts/{pick.choice('az')}": "\n".join(ini),
        "hosts/m.yml": json.dumps(yaml or {"all": {}}),
    } | files


@pytest.mark.parametrize("seed", by_default(range(100), *range(8)))
def test_a_generated_inventory_reads_as_in_ansible(bench, seed):
    inventory = lay_out(bench, generated(seed))
    assert as_we_read(bench, inventory)[0] == as_ansible_reads(bench, inventory)
