#include "monitor/captures/findings/tables.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include "common/rtps/ros.hpp"
#include "common/schema/metrics.hpp"
#include "common/text.hpp"
#include "monitor/results/warnings.hpp"

namespace discobench::captures {
namespace {

struct ClassColumn {
  const char* name;
  TrafficClass kind;
};

constexpr std::array class_columns{
    ClassColumn{"bytes_sent_spdp", TrafficClass::spdp},
    ClassColumn{"bytes_sent_sedp", TrafficClass::sedp},
    ClassColumn{"bytes_sent_type_lookup", TrafficClass::type_lookup},
    ClassColumn{"bytes_sent_liveliness", TrafficClass::liveliness},
    ClassColumn{"bytes_sent_handshake", TrafficClass::handshake},
    ClassColumn{"bytes_sent_key_exchange", TrafficClass::key_exchange},
    ClassColumn{"bytes_sent_user", TrafficClass::user},
    ClassColumn{"bytes_sent_protected", TrafficClass::encrypted},
    ClassColumn{"bytes_sent_other", TrafficClass::other},
};

Cell time_cell(std::int64_t ns, bool known = true) {
  return only_if(known && ns != never, to_seconds(ns));
}

Cell text_cell(const std::string& words) {
  return only_if(!words.empty(), printable(words));
}

std::uint64_t uncaptured_bytes(const Volume& sent) {
  return sent.bytes - std::reduce(sent.classes.begin(), sent.classes.end());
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

Cell ros_name_cell(const std::string& topic) {
  return rtps::ros_name_of(topic) == topic ? Cell() : text_cell(std::string(rtps::ros_name_of(topic)));
}

Volume samples_of(const Capture& capture, const Endpoint& endpoint) {
  const auto found = capture.samples.find(endpoint.announcement.guid);
  return found == capture.samples.end() ? Volume() : found->second;
}

}  // namespace

void add_traffic(Table& table, const Volume& sent) {
  table.add("packets_sent", as::figure, sent.packets).add("bytes_sent", as::bytes, sent.bytes);
  for (const auto& [name, kind] : class_columns) {
    table.add(name, as::bytes, sent.classes[static_cast<std::size_t>(kind)]);
  }
  table.add("bytes_sent_uncaptured", as::bytes, uncaptured_bytes(sent));
}

std::string class_name(TrafficClass kind) {
  return std::string(std::ranges::find(class_columns, kind, &ClassColumn::kind)->name)
      .substr(std::strlen("bytes_sent_"));
}

Table per_system(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Standing all{.shown = Shown::complete};
  std::uint64_t repeats = 0;
  std::uint64_t bytes_repeated = 0;
  std::uint64_t timed = 0;
  std::set<rtps::Address> addresses;
  for (const Participant& participant : capture.participants) {
    const Standing& one = analysis.standings[participant.place];
    all.writers += one.writers;
    all.readers += one.readers;
    all.matches += one.matches;
    all.matches_counted = all.matches_counted && one.matches_counted;
    timed += one.shown == Shown::complete ? 1 : 0;
    all.until_ns = std::max(all.until_ns, one.shown == Shown::complete ? one.until_ns - one.from_ns : 0);
    repeats += participant.repeats;
    bytes_repeated += participant.bytes_repeated;
    if (participant.address) {
      addresses.insert(*participant.address);
    }
  }
  std::uint64_t unknown_pairs = 0;
  for (const Topic& topic : analysis.topics) {
    unknown_pairs += topic.unknown_pairs;
  }
  const Notices limits = limits_of(analysis);
  const bool unfinished = std::ranges::count(analysis.standings, Shown::unfinished, &Standing::shown) > 0;
  Table table;
  table.row()
      .add("started_unix_s", as::number, to_seconds(capture.began_unix_ns))
      .add("span_s", as::seconds, time_cell(capture.span_ns))
      .add("participants", as::figure, capture.participants.size())
      .add("addresses", as::figure, addresses.size())
      .add("topics", as::figure, analysis.topics.size())
      .add("writers", as::figure, all.writers)
      .add("readers", as::figure, all.readers)
      .add("matches", as::figure, only_if(all.matches_counted, all.matches))
      .add("participants_timed", as::figure, timed)
      .add("discovery_time_s_max", as::seconds, time_cell(all.until_ns, timed > 0 && !unfinished));
  add_traffic(table, capture.traffic);
  table.add("repeats", as::figure, repeats)
      .add("bytes_repeated", as::bytes, bytes_repeated)
      .add("peak_bytes_per_s", as::bytes_per_second, capture.intervals.peak_bytes_per_s)
      .add("peak_time_s", as::seconds, time_cell(capture.intervals.peak_ns))
      .add("frames", as::figure, capture.counts().frames)
      .add("packets_captured_again", as::figure, capture.counts().duplicates)
      .add("packets_cut_short", as::figure, capture.counts().cut_short + capture.counts().lacking_fragments)
      .add("warnings", as::text, text_cell(join(texts_of(limits), "; ")))
      .add("warning_codes", as::text, text_cell(codes_cell(limits)))
      .add("unknown_pairs", as::figure, only_if(all.matches_counted, unknown_pairs));
  return table;
}

Table per_participant(const Analysis& analysis) {
  return tabulate(analysis.capture.participants, [&](Table& table, const Participant& one) {
    const Standing& standing = analysis.standings[one.place];
    const bool complete = standing.shown == Shown::complete;
    const bool counted = standing.all_endpoints_seen || standing.writers + standing.readers > 0;
    table.add("guid_prefix", as::text, text_cell(to_text(one.prefix)))
        .add("vendor", as::text, text_cell(vendor_name(one.vendor)))
        .add("address", as::text, text_cell(one.address ? address_text(*one.address) : ""))
        .add("domain", as::number, one.domain)
        .add("name", as::text, text_cell(one.nodes.empty() ? program_of(one) : name_of(one)))
        .add("lease_s", as::seconds, one.announcement ? finite(one.announcement->lease_s) : Value())
        .add("writers", as::figure, only_if(counted, standing.writers))
        .add("readers", as::figure, only_if(counted, standing.readers))
        .add("all_endpoints_seen", as::flag, standing.all_endpoints_seen)
        .add("matches", as::figure, only_if(counted && standing.matches_counted, standing.matches))
        .add("appeared_s", as::seconds, time_cell(one.appeared_ns))
        .add("discovery", as::text,
             text_cell(kind_name(
                 static_cast<std::uint32_t>(standing.shown),
                 {"complete", "unfinished", "before-capture", "not-captured", "encrypted", "no-peer"})))
        .add("discovery_time_s", as::seconds, time_cell(standing.until_ns - standing.from_ns, complete))
        .add("discovered_s", as::seconds, time_cell(standing.until_ns, complete))
        .add("last_heard_s", as::seconds, time_cell(one.last_heard_ns, one.traffic.packets > 0))
        .add("left_s", as::seconds, time_cell(one.left_ns));
    add_traffic(table, one.traffic);
    table.add("repeats", as::figure, one.repeats)
        .add("bytes_repeated", as::bytes, one.bytes_repeated)
        .add("program", as::text, text_cell(program_of(one)))
        .add(for_people("participant"), as::text, label_of(one));
  });
}

Table per_topic(const Analysis& analysis) {
  return tabulate(analysis.topics, [&](Table& table, const Topic& topic) {
    Volume samples;
    std::uint64_t writers = 0;
    for (const Endpoint* endpoint : topic.endpoints) {
      samples.add(samples_of(analysis.capture, *endpoint));
      writers += endpoint->announcement.policies.writer ? 1 : 0;
    }
    table.add("domain", as::number, topic.domain)
        .add("topic", as::text, text_cell(topic.name))
        .add("type", as::text, text_cell(topic.type))
        .add("writers", as::figure, writers)
        .add("readers", as::figure, topic.endpoints.size() - writers)
        .add("matches", as::figure, only_if(topic.counted, topic.matches))
        .add("incompatible_pairs", as::figure, only_if(topic.counted, topic.incompatible_pairs))
        .add("writer_qos", as::text, text_cell(qos_on(topic, true)))
        .add("reader_qos", as::text, text_cell(qos_on(topic, false)))
        .add("sample_bytes_sent", as::bytes, samples.bytes)
        .add("unknown_pairs", as::figure, only_if(topic.counted, topic.unknown_pairs))
        .add("ros_name", as::text, ros_name_cell(topic.name))
        .add(for_people("name"), as::text, topic_label(topic.name))
        .add(for_people("matched pairs"), as::figure, only_if(topic.counted, topic.matched_pairs));
  });
}

Table per_endpoint(const Analysis& analysis) {
  return tabulate(analysis.capture.endpoints, [&](Table& table, const auto& entry) {
    const Endpoint& endpoint = entry.second;
    const Participant* const owner = analysis.capture.find(entry.first.prefix);
    const rtps::Policies& policies = endpoint.announcement.policies;
    table.add("guid_prefix", as::text, text_cell(to_text(entry.first.prefix)))
        .add("entity_id", as::text, text_cell(fmt::format("{:08x}", entry.first.entity)))
        .add("role", as::text, text_cell(policies.writer ? "writer" : "reader"))
        .add("topic", as::text, text_cell(endpoint.announcement.topic))
        .add("type", as::text, text_cell(endpoint.announcement.type.name))
        .add("reliability", as::text, text_cell(reliability_of(policies)))
        .add("durability", as::text, text_cell(durability_of(policies)))
        .add("liveliness", as::text,
             text_cell(
                 kind_name(policies.liveliness, {"automatic", "manual-by-participant", "manual-by-topic"})))
        .add("liveliness_lease_s", as::seconds, finite(policies.liveliness_lease_s))
        .add("deadline_s", as::seconds, finite(policies.deadline_s))
        .add("ownership", as::text, text_cell(kind_name(policies.ownership, {"shared", "exclusive"})))
        .add("partitions", as::text, text_cell(join(policies.partitions, ", ")))
        .add("appeared_s", as::seconds, time_cell(endpoint.appeared_ns))
        .add("left_s", as::seconds, time_cell(endpoint.left_ns))
        .add("sample_bytes_sent", as::bytes,
             only_if(policies.writer, samples_of(analysis.capture, endpoint).bytes))
        .add("node", as::text, text_cell(owner != nullptr ? node_of(*owner, endpoint) : ""))
        .add("ros_name", as::text, ros_name_cell(endpoint.announcement.topic))
        .add("keyed", as::flag, policies.keyed);
  });
}

Table table_of(const std::vector<Problem>& problems) {
  return tabulate(problems, [](Table& table, const Problem& one) {
    table.add("kind", as::text, name_of(one.kind))
        .add("problem", as::text, text_cell(one.text))
        .add("cause", as::text, text_cell(one.cause))
        .add("time_s", as::seconds, time_cell(one.at_ns))
        .add("until_s", as::seconds, time_cell(one.until_ns));
  });
}

Table per_problem(const Analysis& analysis) {
  return table_of(problems_in(analysis));
}

Table table_of(const std::vector<Check>& checks) {
  return tabulate(checks, [](Table& table, const Check& one) {
    table.add("kind", as::text, name_of(one.kind))
        .add("outcome", as::text, Check::names[static_cast<std::size_t>(one.outcome)])
        .add("scope", as::prose, one.scope);
  });
}

Table per_check(const Analysis& analysis) {
  return table_of(checks_of(analysis, problems_in(analysis)));
}

Table per_event(const Analysis& analysis) {
  std::vector<Event> events(analysis.capture.events.all.begin(), analysis.capture.events.all.end());
  std::ranges::stable_sort(events, {}, &Event::at_ns);
  return tabulate(events, [&](Table& table, const Event& event) {
    const Participant* const subject = analysis.capture.find(event.subject);
    table.add("time_s", as::seconds, time_cell(event.at_ns))
        .add("event", as::text, event.name())
        .add("guid_prefix", as::text, text_cell(subject != nullptr ? to_text(subject->prefix) : ""))
        .add("who", as::text, text_cell(subject != nullptr ? who(*subject) : ""))
        .add("detail", as::text, text_cell(event.detail));
  });
}

Table per_interval(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  const Intervals& intervals = capture.intervals;
  std::vector<std::int64_t> participants(intervals.all.size() + 1);
  std::vector<std::int64_t> endpoints(participants.size());
  const auto live = [&](std::vector<std::int64_t>& changes, std::int64_t from_ns, std::int64_t until_ns) {
    ++changes[std::min<std::size_t>(from_ns / intervals.step_ns, intervals.all.size())];
    --changes[std::min<std::size_t>(std::max(from_ns, until_ns) / intervals.step_ns, intervals.all.size())];
  };
  for (const Participant& one : capture.participants) {
    live(participants, one.appeared_ns, one.end_ns());
  }
  for (const auto& entry : capture.endpoints) {
    live(endpoints, entry.second.appeared_ns, analysis.end_of(entry.second));
  }
  std::partial_sum(participants.begin(), participants.end(), participants.begin());
  std::partial_sum(endpoints.begin(), endpoints.end(), endpoints.begin());
  return tabulate(intervals.all, [&, place = std::int64_t{0}](Table& table, const Volume& traffic) mutable {
    table.add("time_s", as::seconds, time_cell((place + 1) * intervals.step_ns))
        .add("span_s", as::seconds, time_cell(intervals.step_ns))
        .add("participants", as::figure, participants[place])
        .add("endpoints", as::figure, endpoints[place]);
    add_traffic(table, traffic);
    ++place;
  });
}

Table per_class(const Volume& all) {
  Table table;
  const auto add = [&](const std::string& label, std::uint64_t bytes) {
    if (bytes > 0) {
      table.row()
          .add("class", as::text, label)
          .add({"bytes", "sent"}, as::bytes, bytes)
          .add({"percent", "share"}, as::percent,
               std::round(1000 * static_cast<double>(bytes) / static_cast<double>(all.bytes)) / 10);
    }
  };
  for (const auto& [name, kind] : class_columns) {
    add(find_metric(name)->options.label(), all.classes[static_cast<std::size_t>(kind)]);
  }
  add("Not captured", uncaptured_bytes(all));
  return table;
}

}  // namespace discobench::captures
