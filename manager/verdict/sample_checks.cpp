#include "manager/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/units.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/plan.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

double total(const std::vector<Result>& participants, double (Result::*figure)() const) {
  double sum = 0;
  for (const Result& one : participants) {
    sum += (one.*figure)();
  }
  return sum;
}

}  // namespace

void attribute_udp_drops(const v1::Run& run, std::vector<Result>& participants) {
  for (const v1::HostResult& host : run.hosts()) {
    if (const auto first = std::ranges::find(participants, host.host(), &Result::host);
        first != participants.end()) {
      first->set_udp_drops(static_cast<double>(host.udp_drops()));
    }
  }
}

std::string why_exchange_invalid(const v1::Settings& settings, const std::vector<Result>& participants) {
  const double payload = total(participants, &Result::samples) * settings.sample_size();
  return is_udp(settings.transport()) && participants.back().bytes_received_total() < payload
             ? "more bytes of samples arrived than the wire tap saw in UDP datagrams: they bypass the "
               "transport"
             : "";
}

std::string why_exchange_incomplete(const v1::Settings& settings, const std::vector<Result>& participants) {
  if (const double damaged = total(participants, &Result::samples_damaged); damaged > 0) {
    return fmt::format("{} of the samples arrived damaged", format_number(damaged));
  }
  if (!std::ranges::all_of(participants, &Result::has_discovery_time_s) ||
      std::ranges::all_of(participants, &Result::complete)) {
    return {};
  }
  return fmt::format(
      "timeout after {} s: the endpoints matched, but the exchange did not end; {} measured samples were "
      "sent",
      format_number(settings.timeout()), format_number(total(participants, &Result::samples_sent)));
}

std::vector<std::string> exchange_warnings(const v1::Settings& settings, const v1::Run& run) {
  if (run.status() != v1::STATUS_COMPLETE) {
    return {};
  }
  const auto figure = [&](const char* name) {
    const auto found = run.metrics().find(name);
    return found == run.metrics().end() ? 0 : found->second.median();
  };
  std::vector<std::string> warnings;
  if (figure("samples") == 0) {
    warnings.emplace_back("no measured sample arrived");
  }
  if (figure("samples_lost") > 0 && settings.reliability() == v1::RELIABILITY_RELIABLE) {
    warnings.emplace_back(settings.history() == 0
                              ? "the library lost samples, though it was to deliver all"
                              : "samples were overwritten in the history before they were delivered");
  }
  if (figure("samples_lost") < 0) {
    warnings.emplace_back("the library delivered some samples more than once");
  }
  if (settings.test() == v1::TEST_THROUGHPUT && figure("measured_s") < 0.05) {
    warnings.emplace_back(
        with_remedy("under 50 ms were measured, so the rate is that of a burst, and not a steady one",
                    {cures::longer_exchange(settings)}));
  }
  return warnings;
}

}  // namespace discobench
