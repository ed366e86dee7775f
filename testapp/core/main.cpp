// One DDS participant, started by an agent. docs/testapp-protocol.md is the contract.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "common/file.hpp"
#include "common/text.hpp"
#include "proto/participant.hpp"
#include "tap/clock/slowdown.hpp"
#include "tap/faults/stream_outage.hpp"
#include "tap/lab.hpp"
#include "tap/link/agent_link.hpp"
#include "tap/sockets/socket_log.hpp"
#include "tap/wire_watch.hpp"
#include "testapp/core/addresses.hpp"
#include "testapp/core/flows.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/core/probe.hpp"
#include "testapp/exchange/session.hpp"
#include "testapp/ros/process.hpp"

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
  const auto word = [](const std::string& name) {
    return replace_all(fold(name.substr(name.find('_') + 1)), "-plus-", "+");
  };
  if (lacks(can.discoveries(), wanted.discovery())) {
    return library + " has no " + word(v1::Discovery_Name(wanted.discovery())) + " discovery";
  }
  if (lacks(can.transports(), wanted.transport())) {
    return "the test application for " + library + " has no " + word(v1::Transport_Name(wanted.transport())) +
           " transport";
  }
  if (configuration.secure() && !can.security()) {
    return library + (can.protocol().empty() ? " was built without DDS Security"
                                             : " is no DDS, and has no DDS Security");
  }
  if (configuration.secure() && lacks(can.key_agreements(), wanted.key_agreement())) {
    return library + " cannot be made to use the key " +
           replace_all(word(v1::KeyAgreement_Name(wanted.key_agreement())), "-", " ");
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
v1::Order await_order() {
  std::optional<v1::Order> order = next_order();
  if (!order) {
    _exit(0);
  }
  return *std::move(order);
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
  std::optional<Flows> flows;
  v1::Account account;  // Of the phases that are over
  std::optional<exchange::Probe> probe;
  middleware::Controls controls;
  std::optional<ros::Process> ros;
};

/// All that a `run` has. The library's threads use it for as long as the process lasts.
class Running {
 public:
  explicit Running(v1::Assignment given)
      : assignment_(std::move(given)),
        blocks_(map_counters(1 + assignment_.siblings_size())),
        meter_(blocks_),
        tap_(meter_, filters_for(assignment_, meter_.counters())) {
    const v1::Configuration& configuration = assignment_.configuration();
    if (!assignment_.siblings().empty() && configuration.has_exchange()) {
      throw bad_input("a process with samples holds only one participant");
    }
    close(testapp_counters_fd);
    meter_.counters().pid = getpid();
    slow_clocks_down(Slowdown(assignment_.slowdown()));
    if (const char* fault = join_lab(assignment_.lab().page().c_str(), assignment_.lab().host(),
                                     assignment_.address().c_str(), wired_address(assignment_).c_str())) {
      end_as_unmeasurable(meter_.counters(), fault);
    }
    if (assignment_.logs_sockets()) {
      socket_log_ = std::make_unique<SocketLog>("/proc/self/fd/" + std::to_string(testapp_sockets_fd));
      SocketLog::installed = socket_log_.get();
    }
    install_tap();
    if (configuration.has_exchange()) {
      session_.emplace(assignment_, middleware::needs.packed_batches, tap_);
    }
    for (int place = 0; place < std::ssize(blocks_); ++place) {
      prepare(place);
    }
    if (HeldParticipant& first = held_.front(); first.assignment.participant().bridges()) {
      // The robot's own domain is the later one.
      const bool is_within = assignment_.domain().id() > assignment_.second_domain().id();
      first.flows->bridge_to(*held_.back().flows, is_within);
      held_.back().flows->bridge_to(*first.flows, !is_within);
    }
  }

  [[noreturn]] void run() {
    v1::Ready ready;
    *ready.mutable_library() = middleware::describe().library();
    reply(ready);
    v1::Order order = await_order();
    for (; !order.has_start(); order = await_order()) {
      obey(order);
    }
    sleep_until_run(order.start().at_ns());
    // A newcomer must know who is gone before it meets anybody.
    while (has_order_waiting()) {
      obey(await_order());
    }
    for (HeldParticipant& one : held_) {
      one.flows->begin(order.start().at_ns());
      one.tracker->starting();
      one.controls.enable();
      one.tracker->enabled();
      if (one.probe) {
        one.probe->start();
      }
    }
    if (by_wire_) {
      std::thread([this] { by_wire_->keep_looking(meter_.counters()); }).detach();
    }
    for (HeldParticipant& one : held_) {
      if (one.ros) {
        one.ros->build([&](std::uint32_t nodes) { one.tracker->nodes_listed(one.tracker->name(), nodes); });
        one.tracker->built();
      }
      one.flows->publish();
    }
    while (true) {
      obey(await_order());
    }
  }

 private:
  void install_tap() {
    const v1::Configuration& configuration = assignment_.configuration();
    const v1::Transport transport = configuration.tuning().transport();
    if (middleware::needs.streams || is_tcp(transport)) {
      if (configuration.has_exchange()) {
        return;  // Telling a stream from a datagram costs a system call, which would be in the latency
      }
      // A program that a shell starts inherits room for 256 descriptors. Ours has 64, and growing that
      // among threads stalls it for some 20 ms.
      close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 255));
      streams_ = std::make_unique<StreamOutage>(assignment_.address());
      StreamOutage::installed = streams_.get();
      tap_.opening_stream = std::bind_front(&StreamOutage::opening, streams_.get());
      std::ranges::for_each(blocks_, [](Counters* block) { block->counts_streams = 1; });
    } else if (is_by_wire(configuration, assignment_.participant())) {
      by_wire_ = std::make_unique<ByWire>(assignment_, meter_);
      tap_.watcher = &by_wire_->watch;
    }
    meter_.announced = configuration.has_exchange() ? nullptr : &announced_;
    Tap::installed = &tap_;
  }

  void prepare(int place) {
    HeldParticipant& one = held_.emplace_back();
    one.assignment = assignment_;
    *one.assignment.mutable_participant() =
        place == 0 ? assignment_.participant() : assignment_.siblings(place - 1);
    one.assignment = as_laid_out(std::move(one.assignment));
    one.flows.emplace(one.assignment.participant(), Slowdown(assignment_.slowdown()));
    one.tracker.emplace(one.assignment.participant(), assignment_.configuration().secure(),
                        by_wire_ ? by_wire_->of_library : *blocks_[place], meter_);
    std::optional<middleware::SampleEndpoints> samples;
    if (session_) {
      samples.emplace(middleware::SampleEndpoints{one.assignment, *one.tracker, *session_});
    } else if (one.assignment.participant().has_probe()) {
      exchange::Probe& probe = one.probe.emplace(one.assignment, meter_);
      samples.emplace(middleware::SampleEndpoints{probe.assignment, probe.tracker, probe});
    }
    one.controls = middleware::prepare(one.assignment, *one.tracker, *one.flows, samples);
    if (is_ros_process(one.assignment.participant())) {
      one.ros.emplace(one.assignment.participant(), assignment_.configuration().ros(), *one.controls.layer);
    }
  }

  void close_phase() {
    for (HeldParticipant& one : held_) {
      const std::vector<std::uint32_t> matches = one.tracker->living_matches();
      (*one.account.mutable_phases())[phase_].mutable_matches()->Assign(matches.begin(), matches.end());
    }
    for (const auto& [topic, bytes] : announced_.take()) {
      (*(*held_.front().account.mutable_phases())[phase_].mutable_announced_bytes())[topic] += bytes;
    }
  }

  void give_accounts(bool with_matches) {
    close_phase();
    for (HeldParticipant& one : held_) {
      v1::Account account = one.account;
      one.flows->add_to(account);
      one.tracker->add_times(account);
      if (with_matches) {
        *account.mutable_matches() = one.tracker->matches();
      }
      replace_file(account_file(one.assignment.participant().index()), account.SerializeAsString());
    }
    ++meter_.counters().inquiries_answered;
  }

  void obey(const v1::Order& order) {
    if (order.has_inquiry()) {
      give_accounts(order.inquiry().of_matches());
    } else if (order.has_phase()) {
      close_phase();
      phase_ = order.phase().number();
      std::ranges::for_each(held_, [&](HeldParticipant& one) { one.flows->begin_phase(order.phase()); });
    } else if (order.has_end_data()) {
      std::ranges::for_each(held_, [](HeldParticipant& one) { one.flows->end(); });
    } else if (order.has_goal() && by_wire_) {
      by_wire_->watch.tracker.aim(wire_goal_of(order.goal()));
    } else if (order.has_goal()) {
      held_.at(order.participant()).tracker->aim(order.goal());
    } else if (order.has_samples() && session_) {
      session_->start(order.samples().only_priming());
    } else if (order.has_loss()) {
      tap_.loss.start(order.loss().share(), order.loss().seed(), assignment_.participant().index());
    } else if (order.has_outage()) {
      tap_.outage.schedule(assignment_.address(), order.outage().from_ns(), order.outage().until_ns());
      if (streams_) {
        streams_->schedule(order.outage().from_ns(), order.outage().until_ns());
      }
    } else if (order.has_leave()) {
      for (HeldParticipant& one : held_) {
        one.flows->stop();
        if (one.ros) {
          one.ros->withdraw();
        }
      }
      std::ranges::for_each(held_, [](HeldParticipant& one) { one.controls.leave(); });
      _exit(0);
    }
  }

  v1::Assignment assignment_;
  std::vector<Counters*> blocks_;
  Meter meter_;
  Tap tap_;
  AnnouncedBytes announced_;
  std::uint32_t phase_ = 0;
  std::unique_ptr<SocketLog> socket_log_;
  std::unique_ptr<StreamOutage> streams_;
  std::unique_ptr<ByWire> by_wire_;
  std::optional<exchange::Session> session_;
  std::deque<HeldParticipant> held_;
};

ExitStatus serve(std::string_view mode) {
  if (mode == "describe") {
    v1::Description description = middleware::describe();
    description.set_protocol_version(testapp_protocol_version);
    description.set_release(DISCOBENCH_VERSION);
    description.set_by_wire(description.protocol().empty());
    reply(description);
  } else if (mode == "resolve") {
    reply(resolve(parse<v1::Configuration>(read_all(STDIN_FILENO))));
  } else if (mode == "run") {
    static Running running(parse<v1::Assignment>(read_all(STDIN_FILENO)));
    running.run();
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
