#include "tap/app/command.hpp"

#include <cstdlib>
#include <map>

#include "common/error.hpp"
#include "common/packet.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"
#include "proto/participant.hpp"

namespace discobench::app {
namespace {

std::map<std::string, std::string> values_for(const v1::Assignment& assignment) {
  const v1::Participant& participant = assignment.participant();
  const auto writers = std::ranges::count(participant.endpoints(), true, &v1::Endpoint::writer);
  const int own = is_ros_process(participant) ? participant.endpoints_size() - 1 : 0;  // Not one of ROS 2's
  std::vector<std::string> peers;
  for (int place = 0; const v1::Domain::Peer& peer : assignment.domain().peers()) {
    if (has_place(participant.has_peers(), participant.peers(), place++)) {
      peers.push_back(peer.address());
    }
  }
  return {{"domain", std::to_string(assignment.domain().id())},
          {"index", std::to_string(original_of(participant))},
          {"role", writers == 0                              ? "reader"
                   : writers == participant.endpoints_size() ? "writer"
                                                             : "both"},
          {"topic", participant.endpoints().empty() ? topic_name(0) : topic_name(participant.endpoints(own))},
          {"robot", std::to_string(participant.robot())},
          {"address", assignment.address()},
          {"interface", assignment.interface()},
          {"peers", join(peers, ",")},
          {"participants", std::to_string(assignment.domain().participants())}};
}

/// As Fast DDS reads them, each at the place that gives it its id.
void tell_of_servers(const v1::Assignment& assignment) {
  std::vector<std::string> servers;
  const v1::Participant& participant = assignment.participant();
  for (int place = 0; const v1::Domain::Server& server : assignment.domain().servers()) {
    if (has_place(participant.has_servers(), participant.servers(), place++)) {
      servers.resize(place);
      servers.back() = with_port(server.address(), server.port());
    }
  }
  if (!servers.empty()) {
    set_variable("ROS_DISCOVERY_SERVER", join(servers, ";"));
    set_variable("ROS_SUPER_CLIENT",
                 assignment.configuration().tuning().client() == v1::CLIENT_SUPER ? "TRUE" : "FALSE");
  }
}

/// The values come from a request, and the command may hand them to a shell.
void check_harmless(const std::string& name, const std::string& value) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_/:.,-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (value.starts_with('-') || !std::ranges::all_of(value, harmless)) {
    throw bad_input("the " + name + " " + quote(value) + " cannot be put into a command");
  }
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the supervisor has one thread
}

std::vector<std::string> prepare_command(std::vector<std::string> words, const v1::Assignment& assignment) {
  const std::map<std::string, std::string> values = values_for(assignment);
  for (std::string name : app_placeholders) {
    const std::string& value = values.at(name);
    check_harmless(name, value);
    for (std::string& word : words) {
      word = replace_all(std::move(word), "{" + name + "}", value);
    }
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    set_variable("DISCOBENCH_" + name, value);
  }
  set_variable("ROS_DOMAIN_ID", values.at("domain"));
  tell_of_servers(assignment);
  for (; !words.at(0).starts_with('/'); words.erase(words.begin())) {
    const std::size_t equals = words[0].find('=');
    set_variable(words[0].substr(0, equals), words[0].substr(equals + 1));
  }
  return words;
}

}  // namespace discobench::app
