#include "manager/verdict/topics.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "common/buckets.hpp"
#include "common/figures/numbers.hpp"
#include "common/rtps/ros.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "manager/plan/data.hpp"
#include "manager/plan/reach.hpp"

namespace discobench {
namespace {

struct TopicSums {
  std::uint64_t matches = 0;
  std::uint64_t announced_bytes = 0;
  bool has_data = false;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t late = 0;
  std::uint64_t too_late = 0;
  std::uint64_t lost = 0;
  std::map<std::uint32_t, std::uint64_t> latencies;  // By bucket
};

/// The least bucket that so large a share of them does not exceed.
std::uint64_t latency_ns(const std::map<std::uint32_t, std::uint64_t>& latencies, std::uint64_t all,
                         std::uint64_t percent) {
  auto bucket = latencies.begin();
  for (std::uint64_t seen = bucket->second; 100 * seen < percent * all;) {
    seen += (++bucket)->second;
  }
  return data_buckets.middle_of(bucket->first);
}

class TopicCounter {
 public:
  explicit TopicCounter(const Facts& facts)
      : facts_(facts), accounts_(facts.accounts()), data_(data_topics(facts.plan)) {
    std::map<std::uint32_t, bool> is_app;
    for (const PlannedParticipant& one : facts.plan.participants) {
      if (!is_app.contains(one.group)) {
        is_app[one.group] = settings_of_group(facts.settings(), one.group).has_app();
      }
      // The plan does not know an app's endpoints.
      if (!one.participant.server() && is_app[one.group]) {
        has_apps_ = true;
        continue;
      }
      has_all_ = has_all_ && (one.phase > facts.phase() || accounts_[one.participant.index()] != nullptr);
      for (const v1::Endpoint& endpoint : one.participant.endpoints()) {
        const std::string name = topic_name(endpoint);
        names_.try_emplace(topic_hash(name), rtps::ros_name_of(name));
      }
    }
    for (const auto& [topic, matches] : facts.plan.unreachable) {
      unreachable_[std::string(rtps::ros_name_of(topic))] += matches;
    }
  }

  /// Of the phases from `first` to `last`.
  void add_rows(std::uint32_t first, std::uint32_t last, std::vector<v1::TopicResult>& rows) const {
    std::map<std::string, TopicSums> sums;
    for (const auto& [hash, name] : names_) {
      sums[name];
    }
    for (std::uint32_t phase = first; phase <= last; ++phase) {
      add_discovery(phase, phase == last, sums);
      for (const auto& [name, topic] : data_) {
        add_data(topic, phase, sums[std::string(rtps::ros_name_of(name))]);
      }
    }
    const v1::Phase& phase = facts_.plan.phases[first];
    for (const auto& [name, sum] : sums) {
      if (first > 0 && !sum.has_data && sum.announced_bytes == 0) {
        continue;
      }
      v1::TopicResult& row = rows.emplace_back();
      if (first == 0 || phase.step() > 0) {
        row.set_step(phase.step());
      }
      row.set_part(phase.label().empty() ? phase.name() : phase.label());
      row.set_topic(name);
      row.set_matches_unreachable(unreachable_.contains(name) ? unreachable_.at(name) : 0);
      if (has_all_) {
        fill(sum, last < facts_.phase() || facts_.seen.drained(), row);
      }
    }
  }

 private:
  [[nodiscard]] const v1::Account::OfPhase& account_of(const PlannedParticipant& one,
                                                       std::uint32_t phase) const {
    const v1::Account* account = accounts_[one.participant.index()];
    return account != nullptr && account->phases().contains(phase) ? account->phases().at(phase)
                                                                   : v1::Account::OfPhase::default_instance();
  }

  [[nodiscard]] const v1::Account::Data& data_of(const DataEnd& end, std::uint32_t phase) const {
    const auto& data = account_of(*end.owner, phase).data();
    return data.contains(end.place) ? data.at(end.place) : v1::Account::Data::default_instance();
  }

  void add_discovery(std::uint32_t phase, bool counts_matches, std::map<std::string, TopicSums>& sums) const {
    for (const PlannedParticipant& one : facts_.plan.participants) {
      const v1::Account::OfPhase& account = account_of(one, phase);
      for (const auto& [hash, bytes] : account.announced_bytes()) {
        if (const auto name = names_.find(hash); name != names_.end()) {
          sums[name->second].announced_bytes += bytes;
        }
      }
      const int endpoints =
          counts_matches && one.is_there_after(phase) ? one.participant.endpoints_size() : 0;
      for (int place = 0; place < std::min(endpoints, account.matches_size()); ++place) {
        sums[names_.at(topic_hash(topic_name(one.participant.endpoints(place))))].matches +=
            account.matches(place);
      }
    }
  }

  // A process gives its account a moment before it is ended, so a writer's readers may know of further
  // samples, and a reader is owed none after its last. A new pair is owed none before its first, unless the
  // phase has waited for it in vain.
  void add_data(const DataTopic& topic, std::uint32_t phase, TopicSums& sum) const {
    using Writer = std::pair<std::uint32_t, std::uint32_t>;
    std::vector<std::map<Writer, const v1::Account::Receipt*>> receipts;  // For each reader
    std::map<Writer, std::uint32_t> written;
    for (const DataEnd& reader : topic.readers) {
      const v1::Account::Data& data = data_of(reader, phase);
      receipts.emplace_back();
      for (const v1::Account::Receipt& receipt : data.receipts()) {
        const Writer writer(receipt.writer(), receipt.writers_place());
        receipts.back()[writer] = &receipt;
        written[writer] = std::max(written[writer], receipt.last() + 1);
        sum.received += receipt.received();
      }
      sum.late += data.late();
      sum.too_late += data.too_late();
      for (const auto& [bucket, count] : data.latencies()) {
        sum.latencies[bucket] += count;
      }
    }
    sum.has_data = true;
    for (const DataEnd& writer : topic.writers) {
      const Writer id(writer.owner->participant.index(), writer.place);
      const std::uint32_t sent = std::max(data_of(writer, phase).sent(), written[id]);
      sum.sent += sent;
      for (std::size_t place = 0; sent > 0 && place < topic.readers.size(); ++place) {
        const DataEnd& reader = topic.readers[place];
        if (!reader.owner->is_there_after(phase) || accounts_[reader.owner->participant.index()] == nullptr ||
            !is_served_by(facts_.plan, reader, writer)) {
          continue;
        }
        const bool is_new = std::max(reader.owner->phase, writer.owner->phase) == phase;
        if (const auto found = receipts[place].find(id); found == receipts[place].end()) {
          const bool waited_in_vain = facts_.seen.timed_out() && phase == facts_.phase();
          sum.lost += is_new && !waited_in_vain ? 0 : sent;
        } else {
          const v1::Account::Receipt& receipt = *found->second;
          sum.lost += (reader.owner->last_phase == phase + 1 ? receipt.last() + 1 : sent) -
                      (is_new ? receipt.first() : 0) - receipt.received();
        }
      }
    }
  }

  void fill(const TopicSums& sum, bool knows_losses, v1::TopicResult& row) const {
    const v1::Settings& settings = facts_.settings();
    row.set_matches(sum.matches);
    // The tap reads no stream, and nothing that is encrypted.
    if (!has_apps_ && !is_tcp(settings.transport()) && (!facts_.secure() || sum.announced_bytes > 0)) {
      row.set_discovery_bytes(sum.announced_bytes);
    }
    if (!sum.has_data) {
      return;
    }
    row.set_samples_sent(sum.sent);
    row.set_samples_received(sum.received);
    row.set_samples_late(sum.late);
    row.set_samples_too_late(sum.too_late);
    if (knows_losses) {
      row.set_samples_lost(sum.lost);
    }
    if (sum.received > 0) {
      const auto latency_us = [&](std::uint64_t percent) {
        const auto ns = static_cast<std::int64_t>(latency_ns(sum.latencies, sum.received, percent));
        return 1e6 * modelled_seconds(ns, slowdown_of(settings));
      };
      row.set_latency_p50_us(latency_us(50));
      row.set_latency_p99_us(latency_us(99));
      row.set_latency_max_us(latency_us(100));
    }
  }

  const Facts& facts_;
  std::vector<const v1::Account*> accounts_;
  std::map<std::string, DataTopic> data_;
  std::unordered_map<std::uint64_t, std::string> names_;  // By the hashes of their names in DDS
  std::map<std::string, std::uint64_t> unreachable_;
  bool has_apps_ = false;
  bool has_all_ = true;  // Of the test applications that have started
};

}  // namespace

std::vector<v1::TopicResult> topics_of(const Facts& facts) {
  const TopicCounter counter(facts);
  std::vector<v1::TopicResult> rows;
  counter.add_rows(0, std::min(facts.phase(), first_step_phase - 1), rows);
  for (std::uint32_t phase = first_step_phase; phase <= facts.phase(); ++phase) {
    counter.add_rows(phase, phase, rows);
  }
  return rows;
}

void add_topic_figures(const Facts& facts, std::span<const v1::TopicResult> topics,
                       v1::SystemResult& system) {
  // Nobody knows what an app's endpoints would match.
  if (!has_any_app(facts.settings()) || !may_cut_matches(facts.settings())) {
    system.set_matches_unreachable(number(facts.plan.matches_unreachable()));
    system.set_own_matches_unreachable(number(facts.plan.own_matches_unreachable()));
  }
  double received = 0;
  double lost = 0;
  double late = 0;
  bool knows_losses = true;
  for (const v1::TopicResult& row : topics) {
    received += number(row.samples_received());
    lost += number(row.samples_lost());
    late += number(row.samples_late());
    knows_losses = knows_losses && row.has_samples_lost() == row.has_samples_sent();
    if (row.has_latency_p99_us()) {
      system.set_data_latency_p99_us(std::max(system.data_latency_p99_us(), row.latency_p99_us()));
    }
  }
  if (knows_losses && received + lost > 0) {
    system.set_data_lost_percent(100 * lost / (received + lost));
  }
  if (received > 0) {
    system.set_data_late_percent(100 * late / received);
  }
}

}  // namespace discobench
