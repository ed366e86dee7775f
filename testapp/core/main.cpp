// One DDS participant, started by an agent. docs/testapp-protocol.md is the contract.
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "common/file.hpp"
#include "common/text.hpp"
#include "testapp/clock/slowdown.hpp"
#include "testapp/core/agent_link.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/exchange/probe.hpp"
#include "testapp/exchange/session.hpp"
#include "testapp/tap/wire_watch.hpp"

namespace discobench {
namespace {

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

std::vector<std::unique_ptr<DatagramFilter>> filters_for(const v1::Assignment& assignment,
                                                         Counters& counters) {
  const v1::Configuration& configuration = assignment.configuration();
  std::vector<std::unique_ptr<DatagramFilter>> filters;
  if (assignment.conditions().loss_percent() > 0) {
    filters.push_back(loss_filter(assignment.conditions().loss_percent(), assignment.conditions().loss_seed(),
                                  assignment.participant().index(), configuration.has_exchange(),
                                  counters.datagrams_dropped));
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

/// Ends the process if the agent has gone.
std::string await_agent() {
  std::optional<std::string> packet = next_from_agent();
  if (!packet) {
    _exit(0);
  }
  return *std::move(packet);
}

/// Where the wire says when it is complete, the library's own word is kept in counters apart.
struct ByWire {
  ByWire(const v1::Assignment& assignment, Meter& meter) : watch(wire_settings_of(assignment), meter) {}

  [[noreturn]] void keep_looking(Counters& counters) {
    counters.cpu_at_start_ns = of_library.cpu_at_start_ns.load();
    counters.started_ns = of_library.started_ns.load();
    counters.enabled_ns = of_library.enabled_ns.load();
    while (true) {
      counters.library_complete_ns = of_library.complete_ns.load();
      watch.look();
      std::this_thread::sleep_for(wire_look_period);
    }
  }

  WireWatch watch;
  Counters of_library{};
};

struct HeldParticipant {
  v1::Assignment assignment;
  std::optional<Tracker> tracker;
  std::optional<exchange::Probe> probe;
  middleware::Controls controls;
};

/// Waits for an order or an inquiry.
void obey(std::deque<HeldParticipant>& held, Tap& tap, std::optional<exchange::Session>& session,
          ByWire* by_wire) {
  v1::Order order;
  if (!order.ParseFromString(await_agent())) {
    for (HeldParticipant& one : held) {
      replace_file(matches_file(&one == &held.front() ? 0 : one.assignment.participant().index()),
                   one.tracker->matches().SerializeAsString());
    }
    ++tap.meter.counters().inquiries_answered;
  } else if (order.has_goal() && by_wire != nullptr) {
    by_wire->watch.tracker.aim(wire_goal_of(order.goal()));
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
  close(testapp_counters_fd);
  blocks.front()->pid = getpid();
  slow_clocks_down(assignment.conditions().slowdown());
  // Static, because the library's threads use them for as long as the process lasts.
  static Meter meter(blocks);
  static Tap tap(meter, filters_for(assignment, meter.counters()));
  static std::optional<exchange::Session> session;
  static std::deque<HeldParticipant> held;
  static const auto by_wire =
      is_by_wire(configuration) ? std::make_unique<ByWire>(assignment, meter) : nullptr;
  tap.watcher = by_wire ? &by_wire->watch : nullptr;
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
    one.tracker.emplace(one.assignment.participant(), configuration.secure(),
                        by_wire ? by_wire->of_library : *blocks[place], meter);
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
    obey(held, tap, session, by_wire.get());
  }
  for (HeldParticipant& one : held) {
    one.tracker->starting();
    one.controls.enable();
    one.tracker->enabled();
    if (one.probe) {
      one.probe->start();
    }
  }
  if (by_wire) {
    std::thread([] { by_wire->keep_looking(meter.counters()); }).detach();
  }
  while (true) {
    obey(held, tap, session, by_wire.get());
  }
}

ExitStatus serve(std::string_view mode) {
  if (mode == "describe") {
    v1::Description description = middleware::describe();
    description.set_protocol_version(testapp_protocol_version);
    description.set_scenarios(true);
    description.set_by_wire(true);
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
