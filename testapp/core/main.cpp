// One DDS participant, started by an agent. docs/testapp-protocol.md is the contract.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "common/descriptor.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "testapp/clock/slowdown.hpp"
#include "testapp/core/middleware.hpp"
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
      resolution.set_packs_batches(middleware::packs_batches);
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

Counters& map_counters() {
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
  return counters;
}

std::unique_ptr<Protector> protector_for(v1::Protection protection) {
  if (protection == v1::PROTECTION_NONE) {
    return nullptr;
  }
  auto cipher = Protector::Cipher::hmac_sha256;
  if (protection != v1::PROTECTION_HMAC) {
    cipher =
        protection == v1::PROTECTION_AES128 ? Protector::Cipher::aes128_gcm : Protector::Cipher::aes256_gcm;
  }
  return std::make_unique<Protector>(cipher, read_if_present(credential_file::pre_shared_key));
}

/// The agent's next message. Ends the process if the agent has gone.
std::string await_agent() {
  std::array<char, 256> packet{};
  ssize_t size = 0;
  while ((size = read(testapp_reply_fd, packet.data(), packet.size())) < 0 && errno == EINTR) {
  }
  if (size <= 0) {
    _exit(0);
  }
  return {packet.data(), static_cast<std::size_t>(size)};
}

[[noreturn]] void run() {
  // Static, because the library's threads use them for as long as the process lasts.
  static const auto assignment = parse<v1::Assignment>(read_all(STDIN_FILENO));
  Counters& counters = map_counters();
  slow_clocks_down(assignment.conditions().slowdown());
  static Tap tap(counters, protector_for(assignment.configuration().protection()));
  static Tracker tracker(assignment.participant(), assignment.configuration().secure(), counters, tap);
  // Cyclone DDS names an address in its writes to a stream too, which the tap would take for datagrams.
  const v1::Transport transport = assignment.configuration().tuning().transport();
  Tap::installed = transport == v1::TRANSPORT_TCP || transport == v1::TRANSPORT_TLS ? nullptr : &tap;
  static std::optional<exchange::Session> session;
  if (assignment.configuration().has_exchange()) {
    session.emplace(assignment, middleware::packs_batches, counters, tap);
  } else {
    tap.begin_loss(assignment.conditions(), assignment.participant().index());
  }
  static const std::function<void()> enable =
      middleware::prepare(assignment, tracker, tap, session ? &*session : nullptr);
  v1::Ready ready;
  *ready.mutable_library() = middleware::describe().library();
  reply(ready);

  sleep_until_real(parse<v1::Start>(await_agent()).at_ns());
  tracker.starting();
  enable();
  tracker.enabled();
  if (session) {
    session->start();
  }
  while (true) {
    await_agent();
    if (tracker.list_matches) {
      replace_file(matches_file, tracker.list_matches().SerializeAsString());
    }
    ++counters.inquiries_answered;
  }
}

ExitStatus serve(std::string_view mode) {
  if (mode == "describe") {
    v1::Description description = middleware::describe();
    description.set_protocol_version(testapp_protocol_version);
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
