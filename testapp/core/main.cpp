// One DDS participant, started by an agent. docs/testapp-protocol.md is the contract.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include <deque>
#include "common/file.hpp"
#include "common/text.hpp"
#include "testapp/clock/slowdown.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/exchange/probe.hpp"
#include "testapp/exchange/session.hpp"

namespace discobench {
namespace {

template <typename Message>
Message parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) {
    throw failure("the agent's request cannot be read");
  }
  return message;
}

void reply(const google::protobuf::MessageLite& message) {
  write_all(testapp_reply_fd, message.SerializeAsString(), "to the agent");
}

/// Why the library cannot do what the campaign asks for, or nothing.
std::string unsupported(const v1::Configuration& configuration) {
  const v1::Description can = middleware::describe();
  const v1::Tuning& wanted = configuration.tuning();
  const std::string library = can.library().vendor() + " " + can.library().version();
  const auto lacks = [](const auto& supported, int value) {
    return value != 0 && std::ranges::find(supported, value) == supported.end();
  };
  const auto word = [](const std::string& name) { return lower_case(name.substr(name.rfind('_') + 1)); };
  if (lacks(can.discoveries(), wanted.discovery())) {
    return library + " has no " + word(v1::Discovery_Name(wanted.discovery())) + " discovery";
  }
  if (lacks(can.transports(), wanted.transport())) {
    return "the test application for " + library + " has no " + word(v1::Transport_Name(wanted.transport())) +
           " transport";
  }
  if (configuration.secure() && !can.security()) {
    return library + " was built without DDS Security";
  }
  if (configuration.secure() && lacks(can.key_agreements(), wanted.key_agreement())) {
    return library + " cannot be made to use the key agreement " +
           word(v1::KeyAgreement_Name(wanted.key_agreement()));
  }
  return {};
}

v1::Resolution resolve(const v1::Configuration& configuration) {
  v1::Resolution resolution;
  try {
    resolution.set_unsupported(unsupported(configuration));
    if (resolution.unsupported().empty()) {
      resolution = middleware::resolve(configuration);
      resolution.set_packs_batches(middleware::needs.packed_batches);
    }
    return resolution;
  } catch (const Error& error) {
    if (error.status() != ExitStatus::bad_input) {
      throw;
    }
    resolution.mutable_refusal()->set_line(error.origin().line);
    resolution.mutable_refusal()->set_cause(printable(error.what()));
    resolution.mutable_refusal()->set_hint(printable(error.hint()));
    return resolution;
  }
}

/// One block for each participant.
std::vector<Counters*> map_counters(int participants) {
  const Descriptor file(testapp_counters_fd);
  struct stat status{};
  checked(fstat(file.get(), &status), "find the agent's counters");
  void* memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map the agent's counters");
  }
  auto& counters = *static_cast<Counters*>(memory);
  if (counters.version != testapp_protocol_version || counters.heard_offset < sizeof(Counters)) {
    throw failure("the agent speaks another version of the protocol", "build both from one discobench");
  }
  counters.pid = getpid();
  std::vector<Counters*> blocks;
  for (int place = 0; place < participants; ++place) {
    blocks.push_back(
        reinterpret_cast<Counters*>(static_cast<char*>(memory) + (status.st_size / participants * place)));
    blocks.back()->takes_orders = 1;
  }
  return blocks;
}

std::vector<std::unique_ptr<DatagramFilter>> filters_for(const v1::Assignment& assignment,
                                                         Counters& counters) {
  const v1::Configuration& configuration = assignment.configuration();
  std::vector<std::unique_ptr<DatagramFilter>> filters;
  if (assignment.conditions().loss_percent() > 0) {
    filters.push_back(loss_filter(assignment.conditions(), assignment.participant().index(),
                                  configuration.has_exchange(), counters.datagrams_dropped));
  }
  if (configuration.protection() != v1::PROTECTION_NONE) {
    filters.push_back(protection_filter(configuration.protection(),
                                        read_if_present(credential_file::pre_shared_key),
                                        counters.datagrams_rejected));
  }
  if (configuration.secure() && middleware::needs.one_secure_datagram_at_a_time) {
    filters.push_back(one_at_a_time_filter());
  }
  return filters;
}

/// The agent's next message. Ends the process if the agent has gone.
std::string await_agent() {
  ssize_t size = 0;
  while ((size = recv(testapp_reply_fd, nullptr, 0, MSG_PEEK | MSG_TRUNC)) < 0 && errno == EINTR) {
  }
  std::string packet(std::max<ssize_t>(size, 0), '\0');
  if (size <= 0 || read(testapp_reply_fd, packet.data(), packet.size()) != size) {
    _exit(0);
  }
  return packet;
}

bool has_word_from_agent() {
  return recv(testapp_reply_fd, nullptr, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT) > 0;
}

struct HeldParticipant {
  v1::Assignment assignment;
  std::optional<Tracker> tracker;
  std::optional<exchange::Probe> probe;
  middleware::Controls controls;
};

/// Waits for an order or an inquiry.
void obey(std::deque<HeldParticipant>& held, Tap& tap, std::optional<exchange::Session>& session) {
  v1::Order order;
  if (!order.ParseFromString(await_agent())) {
    for (HeldParticipant& one : held) {
      replace_file(matches_file(&one == &held.front() ? 0 : one.assignment.participant().index()),
                   one.tracker->matches().SerializeAsString());
    }
    ++tap.meter.counters().inquiries_answered;
  } else if (order.has_goal()) {
    held.at(order.participant()).tracker->aim(order.goal());
  } else if (order.has_traffic() && session) {
    session->start();
  } else if (order.has_outage()) {
    tap.outage.schedule(held.front().assignment.address(), order.outage().from_ns(),
                        order.outage().until_ns());
  } else if (order.has_leave()) {
    std::ranges::for_each(held, [](HeldParticipant& one) { one.controls.leave(); });
    _exit(0);
  }
}

[[noreturn]] void run() {
  static const auto assignment = parse<v1::Assignment>(read_all(STDIN_FILENO));
  const v1::Configuration& configuration = assignment.configuration();
  if (!assignment.companions().empty() && configuration.has_exchange()) {
    throw bad_input("a process with samples holds only one participant");
  }
  const std::vector<Counters*> blocks = map_counters(1 + assignment.companions_size());
  slow_clocks_down(assignment.conditions().slowdown());
  // Static, because the library's threads use them for as long as the process lasts.
  static Meter meter(blocks);
  static Tap tap(meter, filters_for(assignment, meter.counters()));
  static std::optional<exchange::Session> session;
  static std::deque<HeldParticipant> held;
  // A library may name an address in its writes to a stream too, which the tap would take for datagrams.
  const v1::Transport transport = configuration.tuning().transport();
  Tap::installed = transport == v1::TRANSPORT_TCP || transport == v1::TRANSPORT_TLS ? nullptr : &tap;
  if (configuration.has_exchange()) {
    session.emplace(assignment, middleware::needs.packed_batches, tap);
  }
  for (int place = 0; place < std::ssize(blocks); ++place) {
    HeldParticipant& one = held.emplace_back();
    one.assignment = assignment;
    *one.assignment.mutable_participant() =
        place == 0 ? assignment.participant() : assignment.companions(place - 1);
    one.tracker.emplace(one.assignment.participant(), configuration.secure(), *blocks[place], meter);
    std::optional<middleware::SampleEndpoints> samples;
    if (session) {
      samples.emplace(middleware::SampleEndpoints{one.assignment, *one.tracker, *session});
    } else if (one.assignment.participant().has_probe()) {
      exchange::Probe& probe = one.probe.emplace(one.assignment, meter);
      samples.emplace(middleware::SampleEndpoints{probe.assignment, probe.tracker, probe});
    }
    one.controls = middleware::prepare(one.assignment, *one.tracker, samples);
  }
  v1::Ready ready;
  *ready.mutable_library() = middleware::describe().library();
  reply(ready);

  sleep_until_real(parse<v1::Start>(await_agent()).at_ns());
  // A newcomer must know who is gone before it meets anybody.
  while (assignment.participant().late() && has_word_from_agent()) {
    obey(held, tap, session);
  }
  for (HeldParticipant& one : held) {
    one.tracker->starting();
    one.controls.enable();
    one.tracker->enabled();
    if (one.probe) {
      one.probe->start();
    }
  }
  while (true) {
    obey(held, tap, session);
  }
}

ExitStatus serve(std::string_view mode) {
  if (mode == "describe") {
    v1::Description description = middleware::describe();
    description.set_protocol_version(testapp_protocol_version);
    description.set_scenarios(true);
    reply(description);
  } else if (mode == "resolve") {
    reply(resolve(parse<v1::Configuration>(read_all(STDIN_FILENO))));
  } else if (mode == "run") {
    run();
  } else {
    const v1::Library library = middleware::describe().library();
    throw bad_input("this is discobench's test application for " + library.vendor() + " " +
                        library.version() + ", which only an agent starts",
                    "use it with `discobench run --testapp NAME=PATH`");
  }
  return ExitStatus::success;
}

}  // namespace
}  // namespace discobench

int main(int argc, char** argv) {
  // Not a return: the libraries' destructors sleep, and would say goodbye on the network.
  _exit(discobench::guarded_main([&] { return discobench::serve(argc == 2 ? argv[1] : ""); }));
}
