#include "manager/points/notice_page.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/points/refusal_table.hpp"

namespace discobench {
namespace {

constexpr std::string_view about_notices = R"(# Notices and refusals

`discobench schema notices` writes this page.

A notice has a code, a severity and fields. A script should read the codes, which the exports have beside the words, since
the words may change in any version. Below, a field is in italics, and square brackets hold what is not always said. A notice
may begin with the group that it is about, and end in a remedy.

| Severity | Says | Words | Codes |
|---|---|---|---|
| `override` | Where discobench departs from your files or from the library's defaults | `overrides` | `override_codes` |
| `caveat` | How to read the figures, which follows from what was asked for | `warnings` | `warning_codes` |
| `warning` | What casts doubt on the figures | `warnings` | `warning_codes` |
| `disturbance` | The same, with a cause outside the system that is measured. It counts in `runs_disturbed` | `warnings` | `warning_codes` |
| `skip` | Why a point or a run has no figures | `reason` | `skip_codes` |

A campaign's warnings stand in all of its rows, and a point's in those of its runs. Where a warning has figures of its run, a
point shows the worst.
)";

constexpr std::string_view about_refusals = R"(
## Combinations of keys

A combination that is `refused` is bad input: nothing runs, and the exit status is 2. One that is `skipped` gives its point a
notice with that code, and the other points run. If none is left, the status is 2 as well.
"Lies in" says where the reason is. `meaning` stands for keys that contradict
each other or say too little.

| Code | Keys | Outcome | Lies in | Reason |
|---|---|---|---|---|
)";

std::string in_cell(std::string_view wording, std::string_view remark) {
  const bool only_a_field = count_fields(wording) == 1 && wording.starts_with('{') && wording.ends_with('}');
  if (only_a_field && !remark.empty()) {
    return std::string(remark);
  }
  return "\"" + outline_of(wording) + "\"" + (remark.empty() ? "" : ". ") + std::string(remark);
}

}  // namespace

std::string notice_page() {
  std::string page(about_notices);
  for (std::string_view subject; const NoticeKind& kind : catalogue::kinds) {
    if (kind.subject != subject) {
      subject = kind.subject;
      page += fmt::format("\n## {}\n\n| Code | Severity | Says |\n|---|---|---|\n", subject);
    }
    page += fmt::format("| `{}` | {} | {} |\n", kind.code, spelling(kind.severity),
                        in_cell(kind.wording, kind.remark));
  }
  page += about_refusals;
  constexpr std::array grounds{"meaning", "middleware", "lab"};
  for (const Refusal& entry : refusal_table()) {
    page +=
        fmt::format("| `{}` | `{}` | {} | {} | {} |\n", entry.code, join(split(entry.keys, ' '), "`, `"),
                    entry.outcome == Refusal::Outcome::refused ? "refused" : "skipped",
                    grounds.at(static_cast<std::size_t>(entry.ground)), in_cell(entry.reason, entry.remark));
  }
  return page;
}

}  // namespace discobench
