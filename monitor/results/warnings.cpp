#include "monitor/results/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "common/schema/notice.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

Notices with_severity(const google::protobuf::RepeatedPtrField<v1::Notice>& all, v1::Notice::Severity least,
                      v1::Notice::Severity most) {
  Notices some;
  std::ranges::copy_if(all, std::back_inserter(some), [&](const v1::Notice& one) {
    return one.severity() >= least && one.severity() <= most;
  });
  return some;
}

Notices warnings_among(const google::protobuf::RepeatedPtrField<v1::Notice>& all) {
  return with_severity(all, v1::Notice::SEVERITY_CAVEAT, v1::Notice::SEVERITY_DISTURBANCE);
}

Notices with_those_of(const v1::Campaign& campaign, const Notices& own) {
  Notices all = warnings_of(campaign);
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace

Notices warnings_of(const v1::Campaign& campaign) {
  return warnings_among(campaign.notices());
}

Notices warnings_of(const v1::Point& point) {
  return warnings_among(point.notices());
}

Notices warnings_of(const v1::Run& run) {
  return warnings_among(run.notices());
}

Notices overrides_of(const v1::Point& point) {
  return with_severity(point.notices(), v1::Notice::SEVERITY_OVERRIDE, v1::Notice::SEVERITY_OVERRIDE);
}

Notices skips_of(const v1::Point& point, std::span<const v1::Run* const> runs) {
  constexpr auto skip = v1::Notice::SEVERITY_SKIP;
  Notices skips = with_severity(point.notices(), skip, skip);
  for (const v1::Run* run : runs) {
    std::ranges::move(with_severity(run->notices(), skip, skip), std::back_inserter(skips));
  }
  return skips;
}

bool is_disturbed(const v1::Run& run) {
  return std::ranges::count(run.notices(), v1::Notice::SEVERITY_DISTURBANCE, &v1::Notice::severity) > 0;
}

Notices merge_warnings(std::span<const v1::Point* const> points, std::span<const v1::Run* const> runs) {
  Notices merged;
  std::map<std::pair<const NoticeKind*, std::string>, Notices> sized;  // In the catalogue's order
  const auto add = [&](const v1::Notice& one) {
    if (one.has_size()) {
      sized[{find_notice_kind(one.code()), one.code()}].push_back(one);
    } else if (std::ranges::count(merged, one.text(), &v1::Notice::text) == 0) {
      merged.push_back(one);
    }
  };
  for (const v1::Point* point : points) {
    std::ranges::for_each(warnings_of(*point), add);
  }
  for (const v1::Run* run : runs) {
    std::ranges::for_each(warnings_of(*run), add);
  }
  for (const auto& [kind, all] : sized) {
    v1::Notice& largest = merged.emplace_back(*std::ranges::max_element(all, {}, &v1::Notice::size));
    if (runs.size() > 1) {
      largest.set_text(fmt::format("{} (in {} of {} runs{})", largest.text(), all.size(), runs.size(),
                                   all.size() > 1 ? ", of which this is the worst" : ""));
    }
  }
  return merged;
}

std::vector<std::string> texts_of(const Notices& notices) {
  std::vector<std::string> texts;
  std::ranges::transform(notices, std::back_inserter(texts), &v1::Notice::text);
  return texts;
}

std::string codes_cell(const Notices& notices) {
  std::vector<std::string> codes;
  for (const v1::Notice& one : notices) {
    if (std::ranges::count(codes, one.code()) == 0) {
      codes.push_back(one.code());
    }
  }
  return join(codes, "; ");
}

std::string warnings_cell(const v1::Campaign& campaign, const Notices& own) {
  return join(texts_of(with_those_of(campaign, own)), "; ");
}

std::string warning_codes_cell(const v1::Campaign& campaign, const Notices& own) {
  return codes_cell(with_those_of(campaign, own));
}

}  // namespace discobench
