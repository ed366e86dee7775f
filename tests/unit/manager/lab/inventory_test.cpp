#include "manager/lab/inventory/inventory.hpp"

#include <ostream>

#include "common/file.hpp"
#include "common/text.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {

static std::ostream& operator<<(std::ostream& out, const InventoryHost& host) {
  return out << host.name << " " << host.user << "@" << host.address << ":" << host.ssh_port << " "
             << host.interface;
}

namespace {

using Strings = std::vector<std::string>;
using testing::Not;

std::vector<InventoryHost> hosts_in(const std::string& text, const std::string& limit = {}) {
  return parse_inventory(text, "/nonexistent/hosts", limit).hosts;
}

Strings names_in(const std::string& text, const std::string& limit = {}) {
  Strings names;
  for (const InventoryHost& host : hosts_in(text, limit)) {
    names.push_back(host.name);
  }
  return names;
}

std::string refusal(const std::string& text, const std::string& limit = {}) {
  return refusal_of([&] { hosts_in(text, limit); });
}

TEST(Inventory, ReadsAPlainList) {
  EXPECT_THAT(hosts_in("# The lab\n b \n\nann@a:2222  # Slow\n2001:db8::1\n[2001:db8::2]:23\nb\n"),
              ElementsAre(InventoryHost{"b", "b"}, InventoryHost{"a", "a", "ann", 2222},
                          InventoryHost{"2001:db8::1", "2001:db8::1"},
                          InventoryHost{"2001:db8::2", "2001:db8::2", "", 23}));
  EXPECT_THAT(names_in("- a\n- b\n"), ElementsAre("a", "b"));
  EXPECT_THAT(names_in("hosts: [a, b]\n"), ElementsAre("a", "b"));
}

TEST(Inventory, ExpandsRanges) {
  EXPECT_THAT(names_in("n[08:10].lab:22"), ElementsAre("n08.lab", "n09.lab", "n10.lab"));
  EXPECT_THAT(names_in("r[a:b]n[9:12:3]"), ElementsAre("ran9", "ran12", "rbn9", "rbn12"));
  EXPECT_THAT(names_in("[1:2].lab\nn[:1]"), ElementsAre("1.lab", "2.lab", "n0", "n1"));
  EXPECT_THAT(names_in("n[01-02,07]"), ElementsAre("n01", "n02", "n07"));
  EXPECT_THAT(refusal("a\nn[5:1]"), HasSubstr("hosts:2: the range '[5:1]' ends before it begins"));
  EXPECT_THAT(refusal("n[01:100]"), HasSubstr("different widths"));
  for (const char* text : {"n[1:5:0]", "n[a:5]", "n[]", "n[1:2:3:4]", "n[1:]"}) {
    EXPECT_THAT(refusal(text), HasSubstr("hosts:1: ")) << text;
  }
  for (const char* text : {"n[1:999999999]", "n[1:200]m[1:200]", "n[1:6000]\nm[1:6000]"}) {
    EXPECT_THAT(refusal(text), HasSubstr("past the limit of 10000 hosts")) << text;
  }
}

TEST(Inventory, GivesVariablesAnsiblesPrecedence) {
  const auto hosts = hosts_in(R"(
    [all:vars]
    ansible_user = everyone
    ansible_port=22 # The usual
    [site:children]
    rack
    [site:vars]
    ansible_user='site'
    discobench_interface=eth1
    [rack]
    a ansible_host=192.0.2.1 ansible_port="2222" note='with spaces # and more'
    b discobench_interface = 198.51.100.2 discobench_port=7000
    [rack:vars]
    ansible_user=rack
    [alpha]
    c
    d
    [zulu]
    c
    d ansible_connection=local
    [alpha:vars]
    ansible_user=alpha
    ansible_group_priority=2
    [zulu:vars]
    ansible_user=zulu
  )");
  EXPECT_THAT(hosts, ElementsAre(InventoryHost{"a", "192.0.2.1", "rack", 2222, "", false, "eth1"},
                                 InventoryHost{"b", "b", "rack", 22, "", false, "198.51.100.2", 7000},
                                 InventoryHost{"c", "c", "alpha", 22},
                                 InventoryHost{"d", "d", "alpha", 22, "", true}));
}

TEST(Inventory, ReadsGroupVarsAndHostVarsButNoVault) {
  const TemporaryFolder folder;
  std::filesystem::create_directories(folder.path() / "group_vars/all");
  std::filesystem::create_directories(folder.path() / "host_vars");
  replace_file(folder.path() / "group_vars/all/main.yml", "ansible_user: file\nansible_port: 1\nlist: [1]\n");
  replace_file(folder.path() / "group_vars/all/vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n3132\n");
  replace_file(folder.path() / "host_vars/b", "ansible_port: 3\n");
  EXPECT_THAT(
      parse_inventory("[g]\na\nb ansible_port=2\n[g:vars]\nansible_user=inline", folder.path() / "hosts")
          .hosts,
      ElementsAre(InventoryHost{"a", "a", "file", 1}, InventoryHost{"b", "b", "file", 3}));
}

TEST(Inventory, LimitsToGroupsAndHosts) {
  const std::string text = "x\n[a]\nn[1:3]\n[b]\nm1\n[both:children]\na\nb\n";
  EXPECT_THAT(names_in(text, "both,!n2"), ElementsAre("n1", "n3", "m1"));
  EXPECT_THAT(names_in(text, "*1, x"), ElementsAre("x", "n1", "m1"));
  EXPECT_THAT(names_in(text, "!a"), ElementsAre("x", "m1"));
  EXPECT_THAT(refusal(text, "bothh"), HasSubstr("did you mean 'both'?"));
  EXPECT_THAT(refusal(text, "!all"), HasSubstr("--limit leaves no host"));
  EXPECT_THAT(names_in("a\nw ansible_connection=winrm", "a"), ElementsAre("a"));
}

TEST(Inventory, ALimitKeepsAddressesAndGlobsWhole) {
  const std::string text = "2001:db8::1\n[rack]\nn[1:4]\n[empty]\n";
  EXPECT_THAT(names_in(text, "2001:db8::1"), ElementsAre("2001:db8::1"));
  EXPECT_THAT(names_in(text, "n[1-2]"), ElementsAre("n1", "n2"));
  EXPECT_THAT(names_in(text, "rack[1:2]:!empty"), ElementsAre("n2", "n3"));
  EXPECT_THAT(refusal(text, "rack[4]"), HasSubstr("past the end of 4 hosts"));
  EXPECT_THAT(refusal(text, "~n("), HasSubstr("regular expression"));
  EXPECT_THAT(refusal(text, "rack:&rakc"), HasSubstr("did you mean 'rack'?"));
}

TEST(Inventory, ReadsWhatAWordProcessorMadeOfIt) {
  EXPECT_EQ(hosts_in("[ lab ]\u00a0\nnode\u20131\tansible_user=\u201cann\u201d\u00a0ansible_port=22\n"),
            hosts_in("node-1 ansible_user=ann ansible_port=22"));
}

TEST(Inventory, NamesTheLineOfAFault) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"# Nothing", "hosts: the inventory names no host"},
           {"[a]\nn\n[b:children]\naa", "hosts:4: there is no group 'aa'"},
           {"[rack]\nn\n[rakc:vars]\nx=1", "hosts:3: there is no group 'rakc' | did you mean 'rack'?"},
           {"[a:childs]", "hosts:1: there is no kind of section 'childs'"},
           {"n\n[a:children]\nb\n[b:children]\na", "is among its own children"},
           {"a b", "hosts:1: word 2 of this line is not NAME=VALUE"},
           {"a\nb:99999", "hosts:2: ansible_port must be a number from 1 to 65535"},
           {"a discobench_interfase=eth1", "did you mean 'discobench_interface'?"},
           {"a Ansible_User=ann", "did you mean 'ansible_user'?"},
           {"a ansible_user='{{ who }}'", "hosts:1: ansible_user is a template"},
           {"a ansible_connection=docker", "must be ssh or local"},
           {"all:\n  host:\n    a:", "hosts:2: the group 'all' cannot have 'host' | did you mean 'hosts'?"},
           {"all:\n  hosts:\n    a: {ansible_port: [1]}", "hosts:3: ansible_port must be a number"},
           {"plugin: aws_ec2", "ansible-inventory"},
           {"#!/usr/bin/python3\nprint()", "is a script"}}) {
    EXPECT_THAT(refusal(text), HasSubstr(message)) << text;
  }
}

TEST(Inventory, RefusesWhatSshOrAPathWouldTakeForMore) {
  for (const char* text :
       {"-oProxyCommand=x", "../a", "..", "/: {hosts: a}", "a;b", "a ansible_host=-oProxyCommand=x",
        "a ansible_user='$(x)'", "-l@a", "a ansible_host='b c'"}) {
    EXPECT_THAT(refusal(text), HasSubstr("hosts:1: ")) << text;
  }
}

TEST(Inventory, ShowsNoSecretInAMessage) {
  for (const char* text : {"a ansible_password=my hunter2", "a ansible_password='hunter2",
                           "ansible_password=hunter2", "ansible_password=hunter2@[x]:1", "ann:hunter2@a",
                           "[all:vars]\nhunter2", "[a:children]\nansible_password=hunter2",
                           "a ansible_port=hunter2", "all: {hosts: {a: ansible_password=hunter2}}"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("hosts:"), Not(HasSubstr("hunter2")))) << text;
  }
}

/// One made-up lab, written in both syntaxes, with the hosts that both must give.
struct WrittenLab {
  std::string ini = "[site:vars]\nansible_user=site\n";
  std::string yaml = "site:\n  vars: {ansible_user: site}\n  children:\n";
  std::vector<InventoryHost> hosts;

  void add_group(const std::string& group) {
    const int first = *rc::gen::inRange(0, 120);
    const int last = first + *rc::gen::inRange(0, 12);
    const bool padded = *rc::gen::arbitrary<bool>();
    const auto port = *rc::gen::inRange<std::uint16_t>(1, 65535);
    const std::string user = *rc::gen::element<std::string>("", "ann", "b.o-b");
    const std::string secret = *rc::gen::element<std::string>("", "a b", "#;=[", "{{ x }}", "ansible_port=1");
    const std::string space = *rc::gen::element<std::string>(" ", "\t", "   ");
    const auto number = [&](int value) {
      return padded ? std::to_string(10000 + value).substr(1) : std::to_string(value);
    };
    const std::string pattern = group + "-[" + number(first) + ":" + number(last) + "]";
    ini += "[site:children]\n" + group + "\n\n[" + group + "]\n; Hosts\n" + pattern + space + "pass='" +
           secret + "'" + space + "ansible_port=" + std::to_string(port) + space + "# ansible_port=2\n";
    yaml += "    " + group + ":\n      hosts:\n        " + pattern + ": {pass: '" + secret +
            "', ansible_port: " + std::to_string(port) + "}\n";
    if (!user.empty()) {
      ini += "[" + group + ":vars]\nansible_user" + space + "=" + user + "\n";
      yaml += "      vars: {ansible_user: " + user + "}\n";
    }
    for (int value = first; value <= last; ++value) {
      const std::string name = group + "-" + number(value);
      hosts.push_back({name, name, user.empty() ? "site" : user, port});
    }
  }
};

TEST(Inventory, BothSyntaxesGiveTheHostsThatWereWritten) {
  expect_property([] {
    WrittenLab lab;
    for (int group = *rc::gen::inRange(1, 6); group > 0; --group) {
      lab.add_group("g" + std::to_string(group));
    }
    RC_ASSERT(hosts_in(lab.ini) == lab.hosts);
    RC_ASSERT(hosts_in(lab.yaml) == lab.hosts);
  });
}

TEST(Inventory, AnyTextGivesSafeHostsOrBadInput) {
  const Strings pieces{"\n",
                       "\n",
                       "\n",
                       " ",
                       "[",
                       "]",
                       ":",
                       ",",
                       "-",
                       "=",
                       "@",
                       "'",
                       "\\",
                       "#",
                       "/",
                       "{",
                       "}",
                       "a",
                       "n1",
                       "1",
                       "03",
                       "all",
                       "[g]",
                       "[1:3]",
                       ":vars]",
                       ":children]",
                       "hosts:",
                       "\u00a0",
                       "\xff",
                       " ansible_host=",
                       " ansible_user="};
  expect_property([&] {
    for (int round = 0; round < 50; ++round) {  // Most texts are refused early, so it takes many
      const auto length = *rc::gen::inRange<std::size_t>(1, 12);
      const std::string text = join(*rc::gen::container<Strings>(length, rc::gen::elementOf(pieces)), "");
      try {
        for (const InventoryHost& host : hosts_in(text)) {
          for (const std::string& word : {host.name, host.address, host.user}) {
            RC_ASSERT(!word.starts_with('-') && word.find_first_of(" \n/'#={[") == std::string::npos);
          }
        }
      } catch (const Error& error) {
        RC_ASSERT(error.status() == ExitStatus::bad_input && !error.origin().source.empty());
      }
    }
  });
}

}  // namespace
}  // namespace discobench
