#include "manager/points/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/file.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/model.hpp"
#include "manager/plan/plan.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Copies each field of Tuning, set or not, between a Tuning and a Settings, either way.
void copy_tuning(const google::protobuf::Message& from, google::protobuf::Message& to) {
  for (const Field* field : fields_of(v1::Tuning::descriptor())) {
    assign(to, to.GetDescriptor()->FindFieldByName(field->name()),
           value_of(from, from.GetDescriptor()->FindFieldByName(field->name())));
  }
}

bool same_build(const v1::Library& a, const v1::Library& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

/// A configuration, and what its test application made of it. Many points share one.
struct Resolved {
  std::shared_ptr<const v1::Configuration> configuration;
  v1::Resolution resolution;
};

void complete_servers(v1::Settings& in_force, const v1::Resolution& resolution) {
  if (in_force.discovery() != v1::DISCOVERY_SERVER) {
    in_force.clear_servers();
    in_force.clear_client();
  } else if (resolution.server_on_each_host()) {
    in_force.set_servers(in_force.hosts());
  } else if (!in_force.has_servers()) {
    in_force.set_servers(1);
  }
}

/// A test application of an earlier discobench passes over what it does not know.
std::string why_too_old(const Resolved& resolved, const TopologyFile* fleet) {
  const v1::Tuning& wanted = resolved.configuration->tuning();
  const v1::Resolution& resolution = resolved.resolution;
  if (resolution.in_force().discovery() == v1::DISCOVERY_SERVER && !resolution.in_force().has_servers() &&
      (wanted.servers() > 1 || wanted.has_client())) {
    return "the test application does not know the keys `servers` and `client`";
  }
  if (fleet != nullptr && fleet->has_manual_liveliness && resolution.has_in_force() &&
      !resolution.has_reader_default()) {
    return "the test application cannot set the topology's qos_liveliness";
  }
  return {};
}

class PointResolver {
 public:
  PointResolver(const std::vector<v1::Host>& hosts, const Resolver& resolver)
      : hosts_(hosts), resolver_(resolver) {
    campaign_.record.mutable_hosts()->Assign(hosts.begin(), hosts.end());
  }

  void add(PointRequest request) {
    v1::Settings& settings = request.settings;
    const bool exchange = is_exchange(settings.test());
    const bool hosts_given = settings.has_hosts();
    if (exchange) {
      complete_exchange(request, hosts_.size());
    } else if (!is_udp(settings.transport())) {
      throw bad_input(request.origin("transport"),
                      "transport: " + spelling(settings.transport()) + " is for latency and throughput",
                      "discovery is measured over udp4 or udp6");
    }
    for (const std::string& key : request.left_out) {
      left_out_.insert(key);
    }
    auto fleet = fleets_.complete(request);
    choose_hosts(request);
    settings.set_middleware(middleware_name(request));
    const auto security = security_level(request);
    settings.set_security(security->name);
    if (!security->governance) {
      settings.clear_identity();
      settings.clear_key_agreement();
    }
    const Resolved& resolved = resolve(request, *security);
    const v1::Resolution& resolution = resolved.resolution;
    const bool kept_to_one_host = !hosts_given && !resolution.keeps_to_one_host().empty();
    if (kept_to_one_host) {
      settings.set_hosts(1);
    }
    fleet = fleet ? fleets_.specialise(*fleet, resolution) : fleet;

    v1::Point point;
    v1::Settings& in_force = *point.mutable_settings() = settings;
    if (resolution.has_in_force()) {
      copy_tuning(resolution.in_force(), in_force);
    }
    complete_servers(in_force, resolution);
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      if (!applies(rules_of(key).only(), settings.test())) {
        assign(in_force, key, {});
      }
    }
    if (!exchange) {
      complete_workload(in_force);
    }
    if (!seen_.insert(in_force.SerializeAsString()).second) {
      return;
    }
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      if (value_of(settings, key) != Value{}) {
        assign(settings, key, value_of(in_force, key));  // Empties a key that turned out not to apply
      }
    }
    asked_.push_back(settings);

    point.set_id(campaign_.record.points_size() + 1);
    *point.mutable_library() = hosts_.front().testapps().at(settings.middleware()).library();
    *point.mutable_overrides() = resolution.overrides();
    if (kept_to_one_host) {
      point.add_overrides("all participants run on one host, since the QoS has " +
                          resolution.keeps_to_one_host());
    }
    point.set_skipped(exchange ? why_no_exchange(in_force, *resolved.configuration)
                               : why_too_old(resolved, fleet.get()));
    if (point.skipped().empty()) {
      point.set_skipped(reason_to_skip(in_force, resolution));
    }
    PointSetup setup{resolved.configuration, security, resolution.footprint(),
                     request.origin(exchange ? "sample_size" : "participants"), fleet};
    if (point.skipped().empty() && exchange) {
      security->check_topics(2);
      label_batches(point, resolution);
    } else if (point.skipped().empty()) {
      check_plan(in_force, request, setup);
    }
    if (point.skipped().empty()) {
      add_notes(point, setup, resolution, hosts_, request.goals->search ? &*request.goals->search : nullptr);
    }
    attach(point, "QoS " + settings.qos() + " on " + settings.middleware(), resolution.effective_qos());
    if (fleet) {
      attach(point, "Topology " + settings.topology(), printable(fleet->text));
    }
    if (security->governance) {
      attach(point, "Governance " + security->name, security->governance->xml);
      point.mutable_overrides()->Add(security->governance->mended.begin(),
                                     security->governance->mended.end());
    }
    *campaign_.record.add_points() = std::move(point);
    campaign_.setups.push_back(std::move(setup));
  }

  ResolvedCampaign finish() {
    std::set<std::string> middlewares;
    for (const v1::Settings& settings : asked_) {
      middlewares.insert(settings.middleware());
    }
    choose_axes(campaign_.record, asked_);
    warn_about_builds(middlewares);
    for (const std::string& key : left_out_) {
      campaign_.record.add_warnings(fmt::format("the key {} does not apply to the {} test, and is left out",
                                                key, spelling(asked_.front().test())));
    }
    campaign_.record.set_name(asked_.front().name());
    return std::move(campaign_);
  }

 private:
  void choose_hosts(PointRequest& request) const {
    if (!request.settings.has_hosts()) {
      request.settings.set_hosts(static_cast<std::uint32_t>(hosts_.size()));
    } else if (request.settings.hosts() > hosts_.size()) {
      throw bad_input(
          request.origin("hosts"),
          fmt::format("hosts: {} are asked for, and the lab has {}", request.settings.hosts(), hosts_.size()),
          fmt::format("use a larger lab, such as --lab local:{}", request.settings.hosts()));
    }
  }

  [[nodiscard]] std::string middleware_name(const PointRequest& request) const {
    const std::string& wanted = request.settings.middleware();
    const auto squeezed = [](const std::string& name) { return replace_all(fold(name), "-", ""); };
    std::set<std::string> names;
    for (const auto& entry : hosts_.front().testapps()) {
      names.insert(entry.first);
    }
    auto found = names.find(wanted);
    if (found == names.end()) {
      found = std::ranges::find(names, squeezed(wanted), squeezed);
    }
    if (found == names.end()) {
      throw bad_input(request.origin("middleware"),
                      "middleware: there is no test application " + quote(wanted),
                      suggestion(wanted, {names.begin(), names.end()}) + " (--testapp NAME=PATH adds one)");
    }
    for (const v1::Host& host : std::span(hosts_).first(request.settings.hosts())) {
      if (!host.testapps().contains(*found)) {
        throw bad_input(request.origin("middleware"),
                        "middleware: " + host.name() + " has no working test application " + quote(*found),
                        "install it and its libraries there");
      }
    }
    return *found;
  }

  std::shared_ptr<const SecurityLevel> security_level(const PointRequest& request) {
    auto& level = levels_[request.settings.security()];
    if (!level) {
      level = std::make_shared<SecurityLevel>(read_security_level(request));
    }
    return level;
  }

  const Resolved& resolve(PointRequest& request, const SecurityLevel& security) {
    v1::Settings& settings = request.settings;
    const std::vector<std::string> profiles{"benchmark", "default"};
    const bool built_in = std::ranges::find(profiles, fold(settings.qos())) != profiles.end();
    auto configuration = std::make_shared<v1::Configuration>();
    if (built_in) {
      settings.set_qos(fold(settings.qos()));
    }
    configuration->set_profile(settings.qos());
    copy_tuning(settings, *configuration->mutable_tuning());
    configuration->set_automatic_ids(settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO);
    configuration->set_secure(security.governance.has_value());
    configuration->set_protection(security.protection);
    if (is_exchange(settings.test())) {
      // Two participants need no multicast, which not every network has.
      configuration->mutable_tuning()->set_discovery(v1::DISCOVERY_UNICAST);
      *configuration->mutable_exchange() = exchange_qos(settings);
    }

    Resolved& resolved = resolved_[{settings.middleware(), configuration->SerializeAsString()}];
    if (resolved.configuration) {
      return resolved;
    }
    const std::filesystem::path file =
        built_in ? settings.qos() : request.locate("qos", settings.qos()).string();
    if (!built_in) {
      if (std::error_code ignored; !std::filesystem::exists(file, ignored) && !file.has_extension()) {
        throw bad_input(request.origin("qos"),
                        "qos: " + quote(settings.qos()) + " is neither a profile nor a file",
                        suggestion(settings.qos(), profiles));
      }
      configuration->set_qos_xml(read_user_file(file, request.origin("qos")));
    }
    resolved = {configuration, resolver_(settings.middleware(), *configuration)};
    if (const auto& refusal = resolved.resolution.refusal(); resolved.resolution.has_refusal()) {
      throw bad_input({file.string(), refusal.line()}, refusal.cause(), refusal.hint());
    }
    return resolved;
  }

  [[nodiscard]] std::string reason_to_skip(const v1::Settings& settings,
                                           const v1::Resolution& resolution) const {
    if (!resolution.unsupported().empty()) {
      return resolution.unsupported();
    }
    for (const v1::Host& host : std::span(hosts_).first(settings.hosts())) {
      if (is_exchange(settings.test()) && !host.testapps().at(settings.middleware()).exchange()) {
        return fmt::format("the test application {} on {} measures only discovery", settings.middleware(),
                           host.name());
      }
      // The kernel reports twice what it grants, and the library goes by that.
      if (host.rmem_max_bytes() != 0 && 2 * host.rmem_max_bytes() < resolution.least_receive_buffer()) {
        return fmt::format(
            "the QoS needs a receive buffer of {} bytes, and net.core.rmem_max is {} on {}: raise "
            "that, or set `receive_buffer`",
            resolution.least_receive_buffer(), host.rmem_max_bytes(), host.name());
      }
      if (address_of(host, settings.transport()).empty()) {
        return fmt::format("{} has no address for {} on {}", host.name(), spelling(settings.transport()),
                           host.interface());
      }
    }
    if (settings.known_limits() == v1::KNOWN_LIMITS_SKIP && is_past_known_limit(settings, resolution)) {
      return resolution.known_limit().reason() + " (`known_limits: run` tries it anyway)";
    }
    return {};
  }

  /// Also adds what a topology's endpoints cost each participant to the footprint.
  void check_plan(const v1::Settings& settings, const PointRequest& request, PointSetup& setup) {
    try {
      lay_out(settings, hosts_, setup.security->domains());
      check_model(settings, hosts_.front());
      if (setup.fleet) {
        const std::uint64_t endpoints = fleets_.check(settings, *setup.fleet, *setup.security);
        setup.footprint.set_memory_bytes(setup.footprint.memory_bytes() +
                                         (endpoints * setup.footprint.memory_bytes_per_endpoint()));
      } else {
        setup.security->check_topics(topics_in_largest_domain(settings));
      }
    } catch (const BadKey& error) {
      throw bad_input(request.origin(error.key), error.what(), error.hint());
    }
  }

  void attach(v1::Point& point, const std::string& name, const std::string& text) {
    if (text.empty()) {
      return;
    }
    const auto [entry, added] = documents_.emplace(std::pair(name, text), campaign_.record.documents_size());
    if (added) {
      v1::Campaign::Document& document = *campaign_.record.add_documents();
      document.set_name(name);
      document.set_text(text);
    }
    point.add_documents(entry->second);
  }

  void warn_about_builds(const std::set<std::string>& middlewares) {
    const auto& first = hosts_.front().testapps();
    for (const std::string& name : middlewares) {
      for (const std::string& other : middlewares) {
        if (name < other && same_build(first.at(name).library(), first.at(other).library())) {
          campaign_.record.add_warnings(
              fmt::format("{} and {} loaded the same builds of {} {} and of OpenSSL", name, other,
                          first.at(name).library().vendor(), first.at(name).library().version()));
        }
      }
      for (const v1::Host& host : hosts_) {
        const auto there = host.testapps().find(name);
        if (there != host.testapps().end() &&
            !same_build(there->second.library(), first.at(name).library())) {
          campaign_.record.add_warnings(
              fmt::format("{} loads other builds of its libraries on {} (version {}) than on {}", name,
                          host.name(), there->second.library().version(), hosts_.front().name()));
        }
      }
    }
  }

  const std::vector<v1::Host>& hosts_;
  const Resolver& resolver_;
  ResolvedCampaign campaign_;
  std::vector<v1::Settings> asked_;
  std::set<std::string> seen_;
  std::set<std::string> left_out_;
  Fleets fleets_;
  std::map<std::string, std::shared_ptr<const SecurityLevel>> levels_;
  std::map<std::pair<std::string, std::string>, Resolved> resolved_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> documents_;
};

}  // namespace

ResolvedCampaign resolve_campaign(const std::vector<PointRequest>& requests,
                                  const std::vector<v1::Host>& hosts, const Resolver& resolver) {
  PointResolver points(hosts, resolver);
  for (const PointRequest& request : requests) {
    check_interrupt();
    points.add(request);
  }
  return points.finish();
}

}  // namespace discobench
