#include "manager/plan/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/access_control.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/placement.hpp"

namespace discobench {
namespace {

using Ceiling = v1::Resolution::Ceiling;

// The largest message of a handshake, with the credentials that discobench issues. Found by bisecting
// maxMessageSize on Fast DDS 2.9.1.
constexpr std::uint32_t ecdsa_handshake_bytes = 4600;
constexpr std::uint32_t rsa_handshake_bytes = 6200;

v1::Obstacle obstacle(v1::Cause cause, const std::string& evidence, const Remedy& remedy,
                      bool may_crash = false) {
  v1::Obstacle made;
  made.set_cause(cause);
  made.set_evidence(evidence);
  made.set_remedy(in_words(remedy));
  made.set_may_crash(may_crash);
  return made;
}

std::uint32_t most_matches(const Plan& plan, std::uint32_t group, bool writer) {
  std::uint32_t most = 0;
  for (const PlannedParticipant& planned : plan.participants) {
    for (int place = 0; planned.group == group && place < planned.participant.endpoints_size(); ++place) {
      most = std::max(
          most, planned.participant.endpoints(place).writer() == writer ? planned.most_matches[place] : 0);
    }
  }
  return most;
}

/// How many the plan needs of what a ceiling counts, and how to say one of them.
struct Need {
  std::uint32_t count = 0;
  const char* noun = "";
  const char* where = "";
};

Need need_of(Ceiling::Count count, const v1::Settings& settings, std::uint32_t group,
             const std::function<Plan()>& plan) {
  switch (count) {
    case Ceiling::COUNT_HOSTS:
      return {std::min(all_hosts(settings), all_in_largest_domain(settings)), "host"};
    case Ceiling::COUNT_PARTICIPANTS_IN_DOMAIN:
      return {all_in_largest_domain(settings) + servers_in_domain(settings), "participant", " in a domain"};
    case Ceiling::COUNT_PARTICIPANTS_ON_HOST:
      return {most_on_a_host(settings, group), "participant", " on a host"};
    case Ceiling::COUNT_MATCHES_OF_WRITER:
      return {most_matches(plan(), group, true), "reader", " for a writer"};
    case Ceiling::COUNT_MATCHES_OF_READER:
      return {most_matches(plan(), group, false), "writer", " for a reader"};
    case Ceiling::COUNT_HANDSHAKE_BYTES:
      return {settings.identity() == v1::IDENTITY_RSA_2048 ? rsa_handshake_bytes : ecdsa_handshake_bytes,
              "byte", " in a handshake"};
    default:
      return {};
  }
}

}  // namespace

bool is_past_known_limit(const v1::Settings& settings, const v1::Resolution& resolution) {
  return resolution.has_known_limit() &&
         all_in_largest_domain(settings) > resolution.known_limit().participants();
}

std::string past_host_ceiling(const v1::Settings& settings, std::uint32_t group,
                              const v1::Resolution& resolution) {
  const v1::Resolution::Limit& ceiling = resolution.host_ceiling();
  if (!resolution.has_host_ceiling() || most_on_a_host(settings, group) <= ceiling.participants()) {
    return {};
  }
  return fmt::format("{} allows {} on a host, and the plan has up to {}", ceiling.reason(),
                     count_of(ceiling.participants(), "participant"), most_on_a_host(settings, group));
}

std::vector<v1::Obstacle> find_obstacles(const v1::Settings& settings, std::uint32_t group,
                                         const v1::Resolution& resolution,
                                         const std::function<Plan()>& plan) {
  std::vector<v1::Obstacle> found;
  if (is_past_known_limit(settings, resolution)) {
    found.push_back(obstacle(v1::CAUSE_KNOWN_LIMIT, resolution.known_limit().reason(),
                             {{"use a later release of the library, with --testapp"}}, true));
  }
  const v1::Resolution::Limit& on_host = resolution.host_ceiling();
  if (const std::string evidence = past_host_ceiling(settings, group, resolution);
      !evidence.empty() && settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO) {
    const Remedy remedy{{fmt::format("raise {} in a QoS file, so that it allows {}", on_host.reason(),
                                     most_on_a_host(settings, group))},
                        cures::assigned_ids(settings)};
    if (!on_host.of_peers()) {
      found.push_back(obstacle(v1::CAUSE_PORT_CEILING, evidence, remedy));
    } else if (all_in_largest_domain(settings) > (all_hosts(settings) * on_host.participants()) + 1) {
      // One participant past the range still announces itself to all the others.
      found.push_back(
          obstacle(v1::CAUSE_PEER_RANGE, evidence + ", and those past it never find each other", remedy));
    }
  }
  if (!resolution.keeps_to_one_host().empty() && all_hosts(settings) > 1) {
    found.push_back(obstacle(v1::CAUSE_QOS_LIMIT,
                             fmt::format("{} allows 1 host, and the plan needs {}",
                                         resolution.keeps_to_one_host(), all_hosts(settings)),
                             {{"change that setting in the QoS file"}, cures::on_one_host(settings)}));
  }
  for (const Ceiling& ceiling : resolution.ceilings()) {
    if (const Need need = need_of(ceiling.count(), settings, group, plan); need.count > ceiling.most()) {
      const bool handshake = ceiling.count() == Ceiling::COUNT_HANDSHAKE_BYTES;
      found.push_back(obstacle(
          v1::CAUSE_QOS_LIMIT,
          fmt::format("{} allows {}{}, and the plan needs {}{}", ceiling.setting(),
                      count_of(ceiling.most(), need.noun), need.where, handshake ? "about " : "", need.count),
          {{"change that setting in the QoS file"}}, handshake));
    }
  }
  if (const std::string denied = is_exchange(settings.test())
                                     ? ""
                                     : denied_by_access_control(resolution.effective_qos(), group, plan);
      !denied.empty()) {
    found.push_back(
        obstacle(v1::CAUSE_ACCESS_DENIED, denied, {{"allow that in the file's `access_control`"}}));
  }
  return found;
}

}  // namespace discobench
