#include "manager/advice/question.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/axes.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/series.hpp"

namespace discobench {
namespace {

void require_one_system(const PointRequest& first, const PointRequest& other) {
  for (const Field* key : keys_in({&first.settings, &other.settings})) {
    if (const Value value = value_of(first.settings, key);
        !is_size_key(key) && value != value_of(other.settings, key)) {
      throw other.bad_value(key->name(), "this key has several values, and `advise` starts from one system",
                            "choose it, as with --set " + shell_quoted(describe(first.settings, {key})) +
                                "; cures of your own go under `cases`");
    }
  }
}

}  // namespace

PointRequest Question::at(std::size_t place, std::uint32_t size) const {
  PointRequest request = cases.at(place);
  assign(request.settings, size_key(request.settings), static_cast<double>(size));
  return request;
}

Question question_in(const std::vector<PointRequest>& points) {
  const PointRequest& today = points.front();
  if (is_exchange(today.settings.test())) {
    throw today.bad_value("test", "`advise` cures discovery", "use `run` for latency and throughput");
  }
  if (today.goals->search) {
    throw today.bad_value("search", "`advise` answers for one size",
                          "leave the search out, and give the size that you plan, as `robots: 25`");
  }
  Question question;
  const PointRequest* first_of_case = nullptr;
  for (const PointRequest& point : points) {
    if (size_key(point.settings) != size_key(today.settings)) {
      throw point.bad_value(size_key(point.settings)->name(),
                            "this case counts its size in another way than the first",
                            "give every case a topology, or none");
    }
    question.target =
        std::max(question.target, counts_robots(point.settings) ? std::max(1U, point.settings.robots())
                                                                : point.settings.participants());
    if (first_of_case != nullptr && first_of_case->case_place == point.case_place) {
      require_one_system(*first_of_case, point);
      continue;
    }
    first_of_case = &point;
    v1::Settings& settings = question.cases.emplace_back(point).settings;
    if (!settings.has_case_()) {
      settings.set_case_(point.case_place == 0 ? "today" : fmt::format("case {}", point.case_place + 1));
    }
    settings.set_repetitions(1);
    settings.set_stop_after(0);
  }
  return question;
}

}  // namespace discobench
