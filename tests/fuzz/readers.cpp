// A libFuzzer target for the code that reads what others wrote. scripts/fuzz builds and runs it.
// A reader may refuse its input as bad; anything else that goes wrong is a finding.
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <string>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/program/user_file.hpp"
#include "common/rtps/rtps.hpp"
#include "common/text.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/campaign/topology_file.hpp"
#include "manager/lab/inventory/inventory.hpp"
#include "manager/security/level.hpp"
#include "monitor/captures/campaign/topology.hpp"
#include "monitor/captures/findings/tables.hpp"
#include "monitor/captures/frames/files.hpp"
#include "monitor/view/capture.hpp"
#include "monitor/watch/metrics.hpp"
#include "monitor/watch/view.hpp"
#include "tap/clock/slowdown.hpp"
#include "tap/wire_tracker.hpp"

namespace discobench {
namespace {

void require(bool property) {
  if (!property) {
    std::abort();
  }
}

void rtps_datagram(rtps::Bytes bytes) {
  const rtps::ClassBytes classes = rtps::classify(bytes);
  require(std::accumulate(classes.begin(), classes.end(), std::size_t{0}) == bytes.size());
  require(rtps::is_rtps(bytes) || rtps::sender_hash(bytes) == 0);

  // As a program's tap has it: the halves are what is sent and what is received, twice over.
  Counters counters{};
  Meter meter({&counters});
  WireTracker tracker({1, 1}, meter);
  for (const std::int64_t at_ns : {1LL, 1LL << 40U}) {
    tracker.sending(bytes.first(bytes.size() / 2), at_ns);
    tracker.received(bytes.subspan(bytes.size() / 2), at_ns);
    tracker.received(bytes, at_ns);
    tracker.look(at_ns);
  }
  require(counters.matches <= bytes.size() * bytes.size());
}

void watched(const std::string& path) {
  watch::Watch watcher({.name = "fuzz"});
  captures::read_frames({path}, [&](const captures::Frame& frame) {
    watcher.add(frame);
    if (watcher.is_unreviewed_for(10 * captures::second_ns)) {
      watcher.review();
    }
  });
  watcher.finish();
  watch::view_of(watcher);
  watch::metrics_of(watcher);
  const Descriptor saved = memory_file();
  watcher.ring().write(saved.get(), watcher.unix_ns());
  require(std::filesystem::file_size("/proc/self/fd/" + std::to_string(saved.get())) ==
          watcher.ring().file_size());
}

void capture(rtps::Bytes bytes) {
  const Descriptor file = memory_file({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  watched(path);
  const captures::Capture capture({path});
  const captures::Analysis analysis(capture);
  view_of(analysis, captures::problems_in(analysis), "fuzz", 10);
  captures::per_endpoint(analysis);
  const std::string json =
      captures::topology_of(analysis, captures::select_processes(analysis, {}).processes).json;
  try {
    read_topology(json, "fuzz.json");
  } catch (const Error&) {
    require(false);  // What `--topology` writes, `run` must take
  }
}

std::string text_of(rtps::Bytes bytes) {
  return decode_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, "fuzz");
}

void governance(rtps::Bytes bytes) {
  const std::string clean = read_governance(text_of(bytes), "fuzz").xml;
  require(read_governance(clean, "fuzz").domains == read_governance(text_of(bytes), "fuzz").domains);
}

std::function<void(rtps::Bytes)> chosen_reader() {
  const std::map<std::string, std::function<void(rtps::Bytes)>> readers{
      {"rtps", rtps_datagram},
      {"capture", capture},
      {"governance", governance},
      {"campaign", [](rtps::Bytes bytes) { read_campaign(text_of(bytes), "fuzz.yaml", {}); }},
      {"topology", [](rtps::Bytes bytes) { read_topology(text_of(bytes), "fuzz.json"); }},
      {"inventory", [](rtps::Bytes bytes) { parse_inventory(text_of(bytes), "/nonexistent/hosts"); }},
  };
  return readers.at(secure_getenv("DISCOBENCH_READER"));
}

}  // namespace

std::int64_t run_now_ns() {
  return 1;
}

}  // namespace discobench

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto reader = discobench::chosen_reader();
  try {
    reader({data, size});
  } catch (const discobench::Error& error) {
    discobench::require(error.status() == discobench::ExitStatus::bad_input);
  }
  return 0;
}
