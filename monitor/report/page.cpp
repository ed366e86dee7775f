#include "monitor/report/page.hpp"

#include <algorithm>
#include <set>

#include "common/file.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"

namespace discobench {

std::string_view web_file(std::string_view name);

namespace {

/// Appends a module after those that it imports. Joined, they are one module, which needs no server.
void append_module(const std::string& name, std::set<std::string>& appended, std::string& script) {
  if (!appended.insert(name).second) {
    return;
  }
  std::string source(web_file(name));
  for (std::size_t begin = 0; (begin = source.find("\nimport ", begin)) != std::string::npos;) {
    const std::size_t path = source.find("\"./", begin) + 3;
    const std::size_t end = source.find("\";", path);
    append_module(source.substr(path, end - path), appended, script);
    source.erase(begin, end + 2 - begin);
  }
  script += source;
}

std::string page(const std::string& main_module, const std::string& connections, const std::string& data) {
  std::set<std::string> appended;
  std::string script;
  append_module(main_module, appended, script);
  // The last line names a source map, which a browser's tools would try to fetch.
  const std::string_view library = web_file("chart-library.js");
  const std::string_view library_code = library.substr(0, library.rfind("//# sourceMappingURL="));

  std::string style;
  for (const char* sheet : {"style.css", "live.css", "results.css", "media.css"}) {
    style += web_file(sheet);
  }

  std::string html(web_file("page.html"));
  std::size_t done = 0;
  // In the page's order, and never in what has been filled in: results may hold any text.
  const auto fill = [&](const std::string& slot, std::string_view content) {
    done = html.find(slot, done);
    html.replace(done, slot.size(), content);
    done += content.size();
  };
  fill("@CONNECTIONS@", connections);
  fill("/*@STYLE@*/", style);
  // JSON has a '<' only within a string, where it could end the element.
  fill("/*@DATA@*/", replace_all(data, "<", "\\u003c"));
  fill("/*@LIBRARY@*/", library_code);
  fill("/*@SCRIPT@*/", script);
  return html;
}

}  // namespace

std::string dashboard_page() {
  return page("dashboard.js", "'self'", "null");
}

std::string watch_page() {
  return page("watch.js", "'self'", "null");
}

void write_report(const v1::View& view, const std::filesystem::path& file) {
  replace_file(file, page("report.js", "'none'", to_json(view, true)));
}

void write_report(const Store& store, const std::filesystem::path& file, const ViewOptions& options) {
  write_report(view_of(store, options), file);
}

}  // namespace discobench
