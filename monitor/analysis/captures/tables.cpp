// The tables of `analyze --per`.
#include <numeric>

#include "common/text.hpp"
#include "monitor/analysis/captures/analysis.hpp"

namespace discobench::captures {
namespace {

/// A row that names its columns as it goes.
class NamedRow {
 public:
  explicit NamedRow(Answer& table) : table_(table) { table.rows.emplace_back(); }

  NamedRow& add(const std::string& column, Value value) {
    if (table_.rows.size() == 1) {
      table_.columns.push_back(column);
    }
    table_.rows.back().push_back(std::move(value));
    return *this;
  }
  NamedRow& count(const std::string& column, std::uint64_t number, bool known = true) {
    return add(column, known ? Value(static_cast<double>(number)) : Value());
  }
  NamedRow& time(const std::string& column, std::int64_t ns, bool known = true) {
    return add(column, known && ns != never ? Value(to_seconds(ns)) : Value());
  }
  NamedRow& text(const std::string& column, const std::string& words) {
    return add(column, words.empty() ? Value() : Value(printable(words)));
  }
  NamedRow& traffic(const Traffic& sent) {
    using enum TrafficClass;
    count("packets_sent", sent.packets).count("bytes_sent", sent.bytes);
    for (const auto& [name, kind] :
         std::initializer_list<std::pair<std::string, TrafficClass>>{{"spdp", spdp},
                                                                     {"sedp", sedp},
                                                                     {"type_lookup", type_lookup},
                                                                     {"liveliness", liveliness},
                                                                     {"handshake", handshake},
                                                                     {"key_exchange", key_exchange},
                                                                     {"user", user},
                                                                     {"protected", encrypted},
                                                                     {"other", other}}) {
      count("bytes_sent_" + name, sent.classes[static_cast<std::size_t>(kind)]);
    }
    return count("bytes_sent_uncaptured", sent.bytes - std::reduce(sent.classes.begin(), sent.classes.end()));
  }

 private:
  Answer& table_;
};

/// A table without rows has its columns all the same.
template <typename Items, typename Fill>
Answer tabulate(const Items& items, Fill fill) {
  Answer table;
  for (const auto& item : items) {
    fill(NamedRow(table), item);
  }
  if (table.rows.empty()) {
    fill(NamedRow(table), typename Items::value_type());
    table.rows.clear();
  }
  return table;
}

std::string kind_name(std::uint32_t kind, const std::vector<std::string>& names) {
  return kind < names.size() ? names[kind] : std::to_string(kind);
}

std::string reliability_of(const rtps::Policies& policies) {
  return policies.reliable ? "reliable" : "best-effort";
}

std::string durability_of(const rtps::Policies& policies) {
  return kind_name(policies.durability, {"volatile", "transient-local", "transient", "persistent"});
}

Value finite(double seconds) {
  return std::isfinite(seconds) ? Value(std::round(seconds * 1e6) / 1e6) : Value();
}

std::string qos_on(const Topic& topic, bool writers) {
  std::set<std::string> kinds;
  for (const Endpoint* endpoint : topic.endpoints) {
    if (const rtps::Policies& policies = endpoint->announcement.policies; policies.writer == writers) {
      kinds.insert(reliability_of(policies) + " " + durability_of(policies));
    }
  }
  return join({kinds.begin(), kinds.end()}, ", ");
}

Traffic samples_of(const Census& census, const Endpoint& endpoint) {
  const auto found = census.samples.find(endpoint.announcement.guid);
  return found == census.samples.end() ? Traffic() : found->second;
}

}  // namespace

Answer per_system(const Analysis& analysis) {
  const Census& census = analysis.census;
  Standing all{.shown = Shown::complete};
  std::uint64_t repeats = 0;
  std::uint64_t bytes_repeated = 0;
  std::uint64_t timed = 0;
  std::set<rtps::Address> addresses;
  for (const Participant& participant : census.participants) {
    const Standing& one = analysis.standings[participant.place];
    all.writers += one.writers;
    all.readers += one.readers;
    all.matches += one.matches;
    timed += one.shown == Shown::complete ? 1 : 0;
    all.until_ns = std::max(all.until_ns, one.shown == Shown::complete ? one.until_ns - one.from_ns : 0);
    repeats += participant.repeats;
    bytes_repeated += participant.bytes_repeated;
    if (participant.address) {
      addresses.insert(*participant.address);
    }
  }
  const bool unfinished = std::ranges::count(analysis.standings, Shown::unfinished, &Standing::shown) > 0;
  Answer table;
  NamedRow(table)
      .add("started_unix_s", to_seconds(census.began_unix_ns))
      .time("span_s", census.span_ns)
      .count("participants", census.participants.size())
      .count("addresses", addresses.size())
      .count("topics", analysis.topics.size())
      .count("writers", all.writers)
      .count("readers", all.readers)
      .count("matches", all.matches)
      .count("participants_timed", timed)
      .time("discovery_time_s_max", all.until_ns, timed > 0 && !unfinished)
      .traffic(census.traffic)
      .count("repeats", repeats)
      .count("bytes_repeated", bytes_repeated)
      .add("peak_bytes_per_s", census.intervals.peak_bytes_per_s)
      .time("peak_time_s", census.intervals.peak_ns)
      .count("frames", census.counts.frames)
      .count("packets_captured_again", census.counts.duplicates)
      .count("packets_cut_short", census.counts.cut_short + census.counts.lacking_fragments)
      .text("warnings", join(limits_of(analysis), "; "));
  return table;
}

Answer per_participant(const Analysis& analysis) {
  return tabulate(analysis.census.participants, [&](NamedRow row, const Participant& one) {
    const Standing& standing = analysis.standings[one.place];
    const bool complete = standing.shown == Shown::complete;
    const bool counted = standing.all_endpoints_seen || standing.writers + standing.readers > 0;
    row.text("guid_prefix", to_text(one.prefix))
        .text("vendor", vendor_name(one.vendor))
        .text("address", one.address ? to_text(*one.address) : "")
        .count("domain", one.domain.value_or(0), one.domain.has_value())
        .text("name", name_of(one))
        .add("lease_s", one.announcement ? finite(one.announcement->lease_s) : Value())
        .count("writers", standing.writers, counted)
        .count("readers", standing.readers, counted)
        .add("all_endpoints_seen", standing.all_endpoints_seen)
        .count("matches", standing.matches, counted)
        .time("appeared_s", one.appeared_ns)
        .text("discovery",
              kind_name(static_cast<std::uint32_t>(standing.shown),
                        {"complete", "unfinished", "before-capture", "not-captured", "encrypted", "no-peer"}))
        .time("discovery_time_s", standing.until_ns - standing.from_ns, complete)
        .time("discovered_s", standing.until_ns, complete)
        .time("last_heard_s", one.last_heard_ns, one.traffic.packets > 0)
        .time("left_s", one.left_ns)
        .traffic(one.traffic)
        .count("repeats", one.repeats)
        .count("bytes_repeated", one.bytes_repeated);
  });
}

Answer per_topic(const Analysis& analysis) {
  return tabulate(analysis.topics, [&](NamedRow row, const Topic& topic) {
    Traffic samples;
    std::uint64_t writers = 0;
    for (const Endpoint* endpoint : topic.endpoints) {
      samples.add(samples_of(analysis.census, *endpoint));
      writers += endpoint->announcement.policies.writer ? 1 : 0;
    }
    std::uint64_t clashes = 0;
    for (const auto& entry : topic.clashes) {
      clashes += entry.second.pairs;
    }
    row.count("domain", topic.domain.value_or(0), topic.domain.has_value())
        .text("topic", topic.name)
        .text("type", topic.type)
        .count("writers", writers)
        .count("readers", topic.endpoints.size() - writers)
        .count("matches", topic.matches)
        .count("incompatible_pairs", clashes)
        .text("writer_qos", qos_on(topic, true))
        .text("reader_qos", qos_on(topic, false))
        .count("sample_bytes_sent", samples.bytes);
  });
}

Answer per_endpoint(const Analysis& analysis) {
  return tabulate(analysis.census.endpoints, [&](NamedRow row, const auto& entry) {
    const Endpoint& endpoint = entry.second;
    const rtps::Policies& policies = endpoint.announcement.policies;
    row.text("guid_prefix", to_text(entry.first.prefix))
        .text("entity_id", fmt::format("{:08x}", entry.first.entity))
        .text("role", policies.writer ? "writer" : "reader")
        .text("topic", endpoint.announcement.topic)
        .text("type", endpoint.announcement.type)
        .text("reliability", reliability_of(policies))
        .text("durability", durability_of(policies))
        .text("liveliness",
              kind_name(policies.liveliness, {"automatic", "manual-by-participant", "manual-by-topic"}))
        .add("liveliness_lease_s", finite(policies.liveliness_lease_s))
        .add("deadline_s", finite(policies.deadline_s))
        .text("ownership", kind_name(policies.ownership, {"shared", "exclusive"}))
        .text("partitions", join(policies.partitions, ", "))
        .time("appeared_s", endpoint.appeared_ns)
        .time("left_s", endpoint.left_ns)
        .count("sample_bytes_sent", samples_of(analysis.census, endpoint).bytes, policies.writer);
  });
}

Answer per_problem(const Analysis& analysis) {
  return tabulate(problems_in(analysis), [](NamedRow row, const Problem& one) {
    row.text("kind", one.kind).text("problem", one.text);
  });
}

Answer per_interval(const Analysis& analysis) {
  const Census& census = analysis.census;
  const Intervals& intervals = census.intervals;
  std::vector<std::int64_t> participants(intervals.all.size() + 1);
  std::vector<std::int64_t> endpoints(participants.size());
  const auto live = [&](std::vector<std::int64_t>& changes, std::int64_t from_ns, std::int64_t until_ns) {
    ++changes[std::min<std::size_t>(from_ns / intervals.step_ns, intervals.all.size())];
    --changes[std::min<std::size_t>(std::max(from_ns, until_ns) / intervals.step_ns, intervals.all.size())];
  };
  for (const Participant& one : census.participants) {
    live(participants, one.appeared_ns, analysis.end_of(one));
  }
  for (const auto& entry : census.endpoints) {
    live(endpoints, entry.second.appeared_ns, analysis.end_of(entry.second));
  }
  std::partial_sum(participants.begin(), participants.end(), participants.begin());
  std::partial_sum(endpoints.begin(), endpoints.end(), endpoints.begin());
  return tabulate(intervals.all, [&, place = std::int64_t{0}](NamedRow row, const Traffic& traffic) mutable {
    row.time("time_s", (place + 1) * intervals.step_ns)
        .time("span_s", intervals.step_ns)
        .count("participants", participants[place])
        .count("endpoints", endpoints[place])
        .traffic(traffic);
    ++place;
  });
}

}  // namespace discobench::captures
