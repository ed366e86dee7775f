#include "monitor/results/store.hpp"

#include <fmt/format.h>

#include <set>

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <sqlite3.h>
#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/upgrade.hpp"

namespace discobench {
namespace {

constexpr int application_id = 0x44534342;  // "DSCB"
/// Goes up, with a step in `upgrade`, when this release or an earlier one would otherwise misread stored
/// results. A new field or metric needs none: old records lack it, and old tables gain its column when
/// written to.
constexpr int format_version = 2;
constexpr int busy_timeout_ms = 60'000;

template <typename Message>
Message from_json(const std::string& json) {
  Message message;
  if (const std::string fault = parse_json(json, message); !fault.empty()) {
    throw bad_input("results.db holds a damaged record: " + fault);
  }
  upgrade(message);
  return message;
}

/// Throws the library's exception that is being handled as an error of ours.
[[noreturn]] void explain(const std::filesystem::path& file, const SQLite::Exception& error) {
  const std::string cause = file.string() + ": " + error.what();
  if (error.getErrorCode() == SQLITE_NOTADB || error.getErrorCode() == SQLITE_CORRUPT) {
    throw bad_input(cause, "the file is damaged, or holds no discobench results");
  }
  const bool no_room = error.getErrorCode() == SQLITE_FULL || error.getErrorCode() == SQLITE_IOERR;
  throw failure(cause, no_room ? "check the disk's free space; the runs stored so far are intact" : "");
}

void bind_value(SQLite::Statement& statement, int place, const Value& value) {
  std::visit(
      [&]<typename Type>(const Type& held) {
        if constexpr (std::is_same_v<Type, std::monostate>) {
          statement.bind(place);
        } else {
          statement.bind(place, held);
        }
      },
      value);
}

void add_missing_columns(SQLite::Database& database, const std::string& table,
                         const google::protobuf::Descriptor* row) {
  std::set<std::string> present;
  for (SQLite::Statement columns(database, "SELECT name FROM pragma_table_info('" + table + "')");
       columns.executeStep();) {
    present.insert(columns.getColumn(0).getString());
  }
  for (const Field* field : fields_of(row)) {
    if (!present.contains(field->name())) {
      const bool text =
          field->cpp_type() == Field::CPPTYPE_STRING || field->cpp_type() == Field::CPPTYPE_ENUM;
      database.exec(fmt::format("ALTER TABLE {} ADD COLUMN \"{}\" {}", table, field->name(),
                                text ? "TEXT" : "NUMERIC"));
    }
  }
}

template <typename Row>
void insert_rows(SQLite::Database& database, const std::string& table, const v1::Run& run,
                 const std::vector<Row>& rows) {
  add_missing_columns(database, table, Row::descriptor());
  const std::vector<const Field*>& fields = fields_of(Row::descriptor());
  std::string columns = "run, attempt";
  std::string slots = fmt::format("{}, {}", run.id(), run.attempt());
  for (const Field* field : fields) {
    columns += ", \"" + field->name() + "\"";
    slots += ", ?";
  }
  SQLite::Statement insert(database, fmt::format("INSERT INTO {} ({}) VALUES ({})", table, columns, slots));
  for (const Row& row : rows) {
    for (int place = 0; const Field* field : fields) {
      bind_value(insert, ++place, value_of(row, field));
    }
    insert.exec();
    insert.reset();
  }
}

/// The query has a place for the run, and one for the attempt.
template <typename Row>
std::vector<Row> select_rows(SQLite::Database& database, const std::string& query, const v1::Run& run) {
  SQLite::Statement select(database, query);
  std::vector<const Field*> fields(select.getColumnCount());
  for (int column = 0; column < std::ssize(fields); ++column) {
    fields[column] = field_of(Row::descriptor(), select.getColumnName(column));
  }
  std::vector<Row> rows;
  for (SQLite::bind(select, run.id(), run.attempt()); select.executeStep();) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < std::ssize(fields); ++column) {
      if (const SQLite::Column cell = select.getColumn(column); fields[column] != nullptr && !cell.isNull()) {
        assign(row, fields[column], cell.isText() ? Value(cell.getString()) : cell.getDouble());
      }
    }
  }
  return rows;
}

}  // namespace

std::filesystem::path results_folder(const std::filesystem::path& named) {
  return named.filename() == results_file ? named.parent_path() : named;
}

// A reader asks for write access too, to roll back what a killed writer left. SQLite falls back
// to read-only by itself. The path is absolute so that it is never taken for a "file:" URI.
Store::Store(const std::filesystem::path& file, int flags)
    : file_(file),
      database_(std::make_shared<SQLite::Database>(std::filesystem::absolute(file).string(),
                                                   SQLite::OPEN_READWRITE | flags, busy_timeout_ms)) {}

Store Store::create(const std::filesystem::path& folder, const v1::Campaign& campaign) {
  const std::filesystem::path draft = folder / "results.db.tmp";
  std::filesystem::remove(draft);
  try {
    Store store(draft, SQLite::OPEN_CREATE);
    SQLite::Transaction transaction(*store.database_);
    store.database_->exec(fmt::format(R"(
        PRAGMA application_id = {};
        CREATE TABLE campaign (record TEXT NOT NULL);
        INSERT INTO campaign VALUES ('');
        CREATE TABLE runs (run INTEGER NOT NULL, attempt INTEGER NOT NULL, point INTEGER NOT NULL,
          repetition INTEGER NOT NULL, status TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, attempt));
        CREATE TABLE participants (run INTEGER NOT NULL, attempt INTEGER NOT NULL, "index" INTEGER NOT NULL,
          PRIMARY KEY (run, attempt, "index")) WITHOUT ROWID)",
                                      application_id));
    add_missing_columns(*store.database_, "participants", v1::ParticipantResult::descriptor());
    store.update(campaign);
    transaction.commit();
  } catch (const SQLite::Exception& error) {
    explain(draft, error);
  }
  std::filesystem::rename(draft, folder / results_file);
  return open(folder);
}

Store Store::open(const std::filesystem::path& folder) try {
  const std::filesystem::path file = results_folder(folder) / results_file;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) {
    throw bad_input("there are no results in " + quote(folder.string()),
                    "name the folder that `discobench run` wrote, which holds results.db");
  }
  Store store(file, 0);
  if (store.database_->execAndGet("PRAGMA application_id").getInt() != application_id) {
    throw bad_input(Origin{file.string()}, "this file holds no discobench results");
  }
  if (const int found = store.database_->execAndGet("PRAGMA user_version").getInt();
      found < 1 || found > format_version) {
    throw bad_input({file.string()},
                    fmt::format("the results have format {}, and this discobench reads formats up to {}",
                                found, format_version),
                    "open them with a newer discobench");
  }
  return store;
} catch (const SQLite::Exception& error) {
  explain(results_folder(folder) / results_file, error);
}

void Store::add(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
                const std::vector<v1::IntervalResult>& intervals,
                const std::vector<v1::TopicResult>& topics) try {
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  SQLite::Statement head(*database_, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)");
  SQLite::bind(head, run.id(), run.attempt(), run.point(), run.repetition(), spelling(run.status()),
               to_json(run));
  head.exec();
  insert_rows(*database_, "participants", run, participants);
  for (const char* table : {"intervals", "topics"}) {
    database_->exec(fmt::format(R"(
        CREATE TABLE IF NOT EXISTS {0} (run INTEGER NOT NULL, attempt INTEGER NOT NULL);
        CREATE INDEX IF NOT EXISTS {0}_of_run ON {0} (run, attempt))",
                                table));
  }
  insert_rows(*database_, "intervals", run, intervals);
  insert_rows(*database_, "topics", run, topics);
  transaction.commit();
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

void Store::update(const v1::Campaign& campaign) try {
  database_->exec(fmt::format("PRAGMA user_version = {}", format_version));
  SQLite::Statement statement(*database_, "UPDATE campaign SET record = ?");
  statement.bind(1, to_json(campaign));
  statement.exec();
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

v1::Campaign Store::campaign() const try {
  return from_json<v1::Campaign>(database_->execAndGet("SELECT record FROM campaign").getString());
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

std::vector<v1::Run> Store::runs(Attempts attempts, std::uint32_t first_id) const try {
  std::vector<v1::Run> runs;
  SQLite::Statement select(*database_, "SELECT record FROM runs WHERE run >= ? ORDER BY run, attempt");
  for (select.bind(1, first_id); select.executeStep();) {
    auto run = from_json<v1::Run>(select.getColumn(0).getString());
    if (attempts == Attempts::last && !runs.empty() && runs.back().id() == run.id()) {
      runs.pop_back();
    }
    runs.push_back(std::move(run));
  }
  return runs;
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

std::vector<v1::ParticipantResult> Store::participants(const v1::Run& run,
                                                       const std::vector<std::string>& only) const try {
  return select_rows<v1::ParticipantResult>(
      *database_,
      fmt::format("SELECT {} FROM participants WHERE run = ? AND attempt = ? ORDER BY \"index\"",
                  only.empty() ? "*" : "[" + join(only, "], [") + "]"),
      run);
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

template <typename Row>
std::vector<Row> Store::rows_in(const std::string& table, const v1::Run& run) const try {
  if (!database_->tableExists(table)) {
    return {};
  }
  return select_rows<Row>(*database_,
                          "SELECT * FROM " + table + " WHERE run = ? AND attempt = ? ORDER BY rowid", run);
} catch (const SQLite::Exception& error) {
  explain(file_, error);
}

std::vector<v1::IntervalResult> Store::intervals(const v1::Run& run) const {
  return rows_in<v1::IntervalResult>("intervals", run);
}

std::vector<v1::TopicResult> Store::topics(const v1::Run& run) const {
  return rows_in<v1::TopicResult>("topics", run);
}

}  // namespace discobench
