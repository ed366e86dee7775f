#include "manager/verdict/exchange_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/units.hpp"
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

}  // namespace discobench
