#include "monitor/results/store.hpp"

#include <fmt/format.h>

#include <set>

#include "common/error.hpp"
#include "common/schema/axes.hpp"
#include "common/schema/json.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr double application_id = 0x44534342;  // "DSCB"
/// Goes up, with a migration in `open`, when stored results would otherwise be misread. A new
/// field or metric needs none: old records lack it, and old tables gain its column when written to.
constexpr double format_version = 1;

template <typename Message>
Message from_json(const Value& json) {
  Message message;
  if (const std::string fault = parse_json(to_text(json), message); !fault.empty()) {
    throw bad_input("results.db holds a damaged record: " + fault);
  }
  return message;
}

Value number(std::uint32_t value) {
  return static_cast<double>(value);
}

}  // namespace

std::filesystem::path results_folder(const std::filesystem::path& named) {
  return named.filename() == results_file ? named.parent_path() : named;
}

Store Store::create(const std::filesystem::path& folder, const v1::Campaign& campaign) {
  const std::filesystem::path draft = folder / "results.db.tmp";
  std::filesystem::remove(draft);
  {
    Store store(Database(draft, true));
    Database& database = store.database_;
    database.transaction([&] {
      database.execute(fmt::format("PRAGMA application_id = {:.0f}", application_id));
      database.execute(fmt::format("PRAGMA user_version = {:.0f}", format_version));
      database.execute("CREATE TABLE campaign (record TEXT NOT NULL)");
      database.execute(
          "CREATE TABLE runs (run INTEGER NOT NULL, attempt INTEGER NOT NULL, point INTEGER NOT NULL,"
          " repetition INTEGER NOT NULL, status TEXT NOT NULL, record TEXT NOT NULL,"
          " PRIMARY KEY (run, attempt))");
      database.execute(
          "CREATE TABLE participants (run INTEGER NOT NULL, attempt INTEGER NOT NULL,"
          " \"index\" INTEGER NOT NULL, PRIMARY KEY (run, attempt, \"index\")) WITHOUT ROWID");
      store.add_missing_columns();
      database.execute("INSERT INTO campaign VALUES (?)", {to_json(campaign)});
    });
  }
  std::filesystem::rename(draft, folder / results_file);
  return open(folder);
}

Store Store::open(const std::filesystem::path& folder) {
  const std::filesystem::path file = results_folder(folder) / results_file;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) {
    throw bad_input("there are no results in " + quote(folder.string()),
                    "name the folder that `discobench run` wrote, which holds results.db");
  }
  Database database(file, false);
  if (database.scalar("PRAGMA application_id") != Value(application_id)) {
    throw bad_input(Origin{file.string()}, "this file holds no discobench results");
  }
  if (const Value found = database.scalar("PRAGMA user_version"); found != Value(format_version)) {
    throw bad_input({file.string()},
                    fmt::format("the results have format {}, and this discobench reads format {}",
                                to_text(found), format_version),
                    "open them with a newer discobench");
  }
  return Store(std::move(database));
}

void Store::add_missing_columns() {
  std::set<std::string> present;
  for (Statement columns = database_.prepare("SELECT name FROM pragma_table_info('participants')");
       columns.step();) {
    present.insert(to_text(columns.value(0)));
  }
  for (const Field* field : fields_of(v1::ParticipantResult::descriptor())) {
    if (!present.contains(field->name())) {
      const bool text =
          field->cpp_type() == Field::CPPTYPE_STRING || field->cpp_type() == Field::CPPTYPE_ENUM;
      database_.execute(fmt::format("ALTER TABLE participants ADD COLUMN \"{}\" {}", field->name(),
                                    text ? "TEXT" : "NUMERIC"));
    }
  }
}

void Store::add(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants) {
  const std::vector<const Field*> fields = fields_of(v1::ParticipantResult::descriptor());
  std::string columns = "run, attempt";
  std::string slots = "?, ?";
  for (const Field* field : fields) {
    columns += ", \"" + field->name() + "\"";
    slots += ", ?";
  }
  database_.transaction([&] {
    add_missing_columns();
    database_.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
                      {number(run.id()), number(run.attempt()), number(run.point()), number(run.repetition()),
                       spelling(run.status()), to_json(run)});
    Statement insert =
        database_.prepare(fmt::format("INSERT INTO participants ({}) VALUES ({})", columns, slots));
    for (const v1::ParticipantResult& participant : participants) {
      std::vector<Value> row{number(run.id()), number(run.attempt())};
      for (const Field* field : fields) {
        row.push_back(value_of(participant, field));
      }
      insert.bind(row).step();
    }
  });
}

void Store::update(const v1::Campaign& campaign) {
  database_.execute("UPDATE campaign SET record = ?", {to_json(campaign)});
}

v1::Campaign Store::campaign() const {
  auto campaign = from_json<v1::Campaign>(database_.scalar("SELECT record FROM campaign"));
  complete_axes(campaign);  // Those of older results may lack a key that only some points set
  return campaign;
}

std::vector<v1::Run> Store::runs(Attempts attempts, std::uint32_t first_id) const {
  std::vector<v1::Run> runs;
  Statement select = database_.prepare("SELECT record FROM runs WHERE run >= ? ORDER BY run, attempt");
  for (select.bind({number(first_id)}); select.step();) {
    auto run = from_json<v1::Run>(select.value(0));
    if (!run.has_timed_out() && run.reason().starts_with("timeout")) {
      run.set_timed_out(true);  // Release 0.1 stored it only in words
    }
    if (attempts == Attempts::last && !runs.empty() && runs.back().id() == run.id()) {
      runs.pop_back();
    }
    runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<v1::ParticipantResult> Store::participants(const v1::Run& run,
                                                       const std::vector<std::string>& only) const {
  Statement select = database_.prepare(
      fmt::format("SELECT {} FROM participants WHERE run = ? AND attempt = ? ORDER BY \"index\"",
                  only.empty() ? "*" : "[" + join(only, "], [") + "]"));
  std::vector<const Field*> fields(select.columns());
  for (int column = 0; column < select.columns(); ++column) {
    fields[column] = v1::ParticipantResult::descriptor()->FindFieldByName(select.name(column));
  }
  std::vector<v1::ParticipantResult> participants;
  for (select.bind({number(run.id()), number(run.attempt())}); select.step();) {
    v1::ParticipantResult& participant = participants.emplace_back();
    for (int column = 0; column < std::ssize(fields); ++column) {
      if (fields[column] != nullptr) {
        assign(participant, fields[column], select.value(column));
      }
    }
  }
  return participants;
}

}  // namespace discobench
