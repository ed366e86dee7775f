#include "manager/advice/adviser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "common/program/program.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/advice/cures.hpp"
#include "manager/points/fit.hpp"

namespace discobench {
namespace {

constexpr const char* ruled_out = "you ruled it out";

void require_cures(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  std::ranges::transform(cure_kinds(), std::back_inserter(known),
                         [](const CureKind& kind) { return std::string(kind.name); });
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      throw bad_input({"--without"}, "there is no cure " + quote(name), suggestion(name, known));
    }
  }
}

/// Appends a campaign of one point.
void append(ResolvedCampaign& campaign, ResolvedCampaign more) {
  v1::Campaign& record = campaign.record;
  v1::Point& point = *record.add_points() = more.record.points(0);
  point.set_id(record.points_size());
  for (std::uint32_t& place : *point.mutable_documents()) {
    const v1::Campaign::Document& own = more.record.documents(static_cast<int>(place));
    place = static_cast<std::uint32_t>(std::ranges::find_if(record.documents(),
                                                            [&](const auto& one) {
                                                              return one.name() == own.name() &&
                                                                     one.text() == own.text();
                                                            }) -
                                       record.documents().begin());
    if (std::cmp_equal(place, record.documents_size())) {
      *record.add_documents() = own;
    }
  }
  campaign.setups.push_back(std::move(more.setups.front()));
}

std::string keys_that_differ(const v1::Settings& before, const v1::Settings& after) {
  std::vector<const Field*> keys = keys_in({&before, &after});
  std::erase_if(keys, [&](const Field* key) {
    return rules_of(key).harmless() || value_of(before, key) == value_of(after, key);
  });
  return describe(after, keys);
}

}  // namespace

std::vector<std::string> ruled_out_in(const v1::Advice& advice) {
  std::vector<std::string> names;
  for (const v1::Advice::Cure& cure : advice.cures()) {
    if (cure.left_out() == ruled_out && cure.parts().empty()) {
      names.push_back(cure.name());
    }
  }
  return names;
}

Adviser::Adviser(Question question, Resolve resolve, double time_s)
    : question_(std::move(question)), resolve_(std::move(resolve)) {
  require_cures(question_.without);
  const PointRequest request = question_.at(0, question_.target);
  const ResolvedCampaign whole = resolve_(request);
  today_ = whole.point(1);
  if (!today_.skipped().empty()) {
    throw bad_input({whole.file}, "the system as it is cannot be run: " + today_.skipped(),
                    "`run --dry-run` shows it");
  }
  v1::Campaign& record = campaign_.record = whole.record;
  record.clear_points();
  record.clear_documents();
  record.clear_axes();
  record.add_axes("case");
  record.add_axes(size_key(today_.settings())->name());
  campaign_.file = whole.file;
  // Two robots, or four participants, show too little of how a larger system fares.
  const bool of_robots = counts_robots(today_.settings());
  const std::uint32_t smallest = std::max(of_robots ? 3U : 5U, question_.target / 8);
  const std::vector<std::uint32_t> ladder = ladder_to(question_.target, smallest);
  for (const auto& [size, demand] : demands_of(request, ladder)) {
    advice().add_sizes(size);
  }
  if (advice().sizes().empty()) {
    ResolvedCampaign least = resolve_at(request, ladder.front());
    check_fit(least);  // It says why
    throw bad_input(Origin{whole.file}, "no size of the system can be run: " + least.point(1).skipped());
  }
  if (target_of(advice()) != question_.target) {
    advice().add_sizes(question_.target);
  }
  advice().set_time_s(time_s);
  for (std::size_t place = 0; place < question_.cases.size(); ++place) {
    v1::Advice::Cure cure;
    cure.set_name(question_.cases[place].settings.case_());
    cure.set_keys(keys_that_differ(request.settings, question_.at(place, question_.target).settings));
    enter(cure, question_.at(place, question_.target));
  }
  for (const CureKind& kind : cure_kinds()) {
    if (kind.applies(today_.settings())) {
      enter(Combination{std::string(kind.name)});
    }
  }
  add_point(advice().cures(0).name(), advice().sizes(0), request.settings.timeout());
}

ResolvedCampaign Adviser::resolve_at(PointRequest request, std::uint32_t size) const {
  check_interrupt();
  assign(request.settings, size_key(request.settings), static_cast<double>(size));
  return resolve_(request);
}

std::map<std::uint32_t, Demand> Adviser::demands_of(const PointRequest& request,
                                                    const std::vector<std::uint32_t>& sizes) const {
  std::map<std::uint32_t, Demand> demands;
  for (const std::uint32_t size : sizes) {
    try {
      ResolvedCampaign one = resolve_at(request, size);
      check_fit(one);
      if (one.point(1).skipped().empty()) {
        demands[size] = demand_of(one, one.point(1), request.settings.case_());
      }
    } catch (const Error& error) {
      if (error.status() !=
          ExitStatus::bad_input) {  // That is a size which the scenario or the lab rules out
        throw;
      }
    }
  }
  return demands;
}

/// A cure that changes nothing, or that is known to fail, would only take time.
std::string Adviser::why_not(const v1::Point& point) const {
  if (!point.skipped().empty()) {
    return point.skipped();
  }
  for (const v1::Notice& one : point.notices()) {
    if ((one.code() == "key-misses-app" || one.code() == "stall-expected") &&
        std::ranges::count(today_.notices(), one.text(), &v1::Notice::text) == 0) {
      return one.text();
    }
  }
  for (const auto& [name, other] : candidates_) {
    if (keys_that_differ(other.in_force, point.settings()).empty() &&
        keys_that_differ(point.settings(), other.in_force).empty()) {
      return "it is the same system as " + quote(name);
    }
  }
  return {};
}

void Adviser::enter(v1::Advice::Cure cure, const PointRequest& request) {
  if (std::ranges::count(advice().cures(), cure.name(), &v1::Advice::Cure::name) > 0) {
    return;
  }
  try {
    const ResolvedCampaign whole = resolve_at(request, question_.target);
    const v1::Point& point = whole.point(1);
    cure.set_left_out(why_not(point));
    if (cure.left_out().empty()) {
      const std::vector hosts(whole.record.hosts().begin(), whole.record.hosts().end());
      const Plan plan = whole.setup(1).plan(point.settings(), hosts);
      cure.set_matches_cut(plan.matches_unreachable());
      cure.set_own_matches_cut(plan.own_matches_unreachable());
      candidates_[cure.name()] = {request, point.settings(),
                                  demands_of(request, {advice().sizes().begin(), advice().sizes().end()})};
    }
  } catch (const Error& error) {
    if (error.status() != ExitStatus::bad_input ||
        cure.family().empty()) {  // A case of the user's own is theirs to mend
      throw;
    }
    cure.set_left_out(error.what());
  }
  // It stays a candidate, since earlier runs may be of it.
  if (!cure.family().empty() && std::ranges::any_of(question_.without, [&](const std::string& name) {
        return name == cure.name() || std::ranges::count(cure.parts(), name) > 0;
      })) {
    cure.set_left_out(ruled_out);
  }
  *advice().add_cures() = std::move(cure);
}

void Adviser::enter(const Combination& parts) {
  std::vector<const CureKind*> kinds;
  for (const std::string& part : parts) {
    const auto found = std::ranges::find(cure_kinds(), part, &CureKind::name);
    if (found == cure_kinds().end()) {
      throw bad_input(Origin{"--resume"}, "there is no cure " + quote(part));
    }
    kinds.push_back(&*found);
  }
  // Another middleware starts from its defaults, so the other cures come on top of it.
  std::ranges::stable_partition(kinds,
                                [](const CureKind* kind) { return kind->keys.starts_with("middleware="); });
  PointRequest request = question_.at(0, question_.target);
  request.settings.set_case_(join(parts, " + "));
  v1::Advice::Cure cure;
  cure.set_name(request.settings.case_());
  const auto add = [](std::string& all, const char* separator, std::string_view more) {
    all.append(all.empty() || more.empty() ? "" : separator).append(more);
  };
  for (const CureKind* kind : kinds) {
    add(*cure.mutable_keys(), " ", apply_cure(*kind, question_.target, request));
    add(*cure.mutable_family(), " ", kind->family);
    add(*cure.mutable_costs(), "; and ", kind->costs);
    add(*cure.mutable_gives_up(), "; and ", kind->gives_up);
  }
  if (parts.size() > 1) {
    cure.mutable_parts()->Assign(parts.begin(), parts.end());
  }
  enter(cure, request);
}

v1::Point& Adviser::add_point(const std::string& cure, std::uint32_t size, double timeout_s) {
  PointRequest request = candidates_.at(cure).request;
  request.settings.set_timeout(timeout_s);
  append(campaign_, resolve_at(request, size));
  return *campaign_.record.mutable_points()->rbegin();
}

double Adviser::least_time_s() const {
  constexpr double runs = 3;
  const v1::Advice& all = campaign_.record.advice();
  std::vector<double> each_s;
  for (const v1::Advice::Cure& cure : all.cures()) {
    if (cure.left_out().empty() && candidates_.at(cure.name()).demands.contains(all.sizes(0))) {
      each_s.push_back(Estimator().seconds(candidates_.at(cure.name()).demands.at(all.sizes(0))));
    }
  }
  return std::ceil(runs * (each_s.front() + each_s.at(std::min<std::size_t>(1, each_s.size() - 1))));
}

void Adviser::recall(const v1::Campaign& stored) {
  const auto changed = [](const std::string& what) {
    return bad_input({"--resume"}, what,
                     "resume with the same campaign, --set and lab, or start again in a new folder");
  };
  if (!std::ranges::equal(stored.advice().sizes(), advice().sizes())) {
    throw changed(fmt::format("the advice was begun for a size of {}", target_of(stored.advice())));
  }
  for (const v1::Advice::Cure& cure : stored.advice().cures()) {
    if (!cure.parts().empty()) {
      enter(Combination(cure.parts().begin(), cure.parts().end()));
    }
  }
  for (const v1::Point& point : stored.points()) {
    const v1::Settings& settings = point.settings();
    if (!candidates_.contains(settings.case_())) {
      throw changed("the cure " + quote(settings.case_()) + " no longer applies");
    }
    v1::Point& own = point.id() == 1 ? *campaign_.record.mutable_points(0)
                                     : add_point(settings.case_(), size_of(point), settings.timeout());
    own.mutable_settings()->set_repetitions(settings.repetitions());
  }
}

bool Adviser::advance(const std::vector<v1::Run>& runs, double left_s) {
  Estimator estimator;
  for (const v1::Run& run : runs) {
    const v1::Point& point = campaign_.point(run.point());
    estimator.learn(demand_of(campaign_, point, point.settings().case_()), run);
  }
  const CostOf cost_of = [&](const std::string& cure, std::uint32_t size) {
    const std::map<std::uint32_t, Demand>& demands = candidates_.at(cure).demands;
    return demands.contains(size) ? estimator.seconds(demands.at(size)) : infinity;
  };
  auto move = next_move(campaign_.record, runs, cost_of, left_s);
  for (; std::holds_alternative<Combination>(move);
       move = next_move(campaign_.record, runs, cost_of, left_s)) {
    enter(std::get<Combination>(move));
  }
  const Heat* heat = std::get_if<Heat>(&move);
  if (heat == nullptr) {
    return false;
  }
  for (v1::Point& point : *campaign_.record.mutable_points()) {
    if (point.settings().case_() == heat->cure && size_of(point) == heat->size) {
      point.mutable_settings()->set_repetitions(point.settings().repetitions() + 1);
      return true;
    }
  }
  // A step may wait for a lease, however fast discovery was.
  const v1::Settings& asked = candidates_.at(heat->cure).in_force;
  add_point(heat->cure, heat->size,
            asked.steps().empty() ? std::min(asked.timeout(), heat->patience_s * slowdown_of(asked).factor())
                                  : asked.timeout());
  return true;
}

}  // namespace discobench
