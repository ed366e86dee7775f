#include "monitor/results/database.hpp"

#include <sqlite3.h>

#include "common/error.hpp"

namespace discobench {
namespace {

constexpr int busy_timeout_ms = 60'000;

void check(sqlite3* connection, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
    return;
  }
  const char* file = sqlite3_db_filename(connection, "main");
  const std::string cause =
      std::string(file != nullptr ? file : "results") + ": " + sqlite3_errmsg(connection);
  if (result == SQLITE_NOTADB || result == SQLITE_CORRUPT) {
    throw bad_input(cause, "the file is damaged, or holds no discobench results");
  }
  const bool no_room = result == SQLITE_FULL || result == SQLITE_IOERR;
  throw failure(cause, no_room ? "check the disk's free space; the runs stored so far are intact" : "");
}

}  // namespace

Statement::Statement(sqlite3* connection, const std::string& sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  check(connection, sqlite3_prepare_v2(connection, sql.c_str(), -1, &prepared, nullptr));
  statement_.reset(prepared);
}

Statement& Statement::bind(const std::vector<Value>& parameters) {
  sqlite3_stmt* statement = statement_.get();
  sqlite3_reset(statement);
  int index = 0;
  for (const Value& parameter : parameters) {
    ++index;
    int result = SQLITE_OK;
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      result =
          sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (const auto* number = std::get_if<double>(&parameter)) {
      result = sqlite3_bind_double(statement, index, *number);
    } else if (const auto* flag = std::get_if<bool>(&parameter)) {
      result = sqlite3_bind_int(statement, index, *flag ? 1 : 0);
    } else {
      result = sqlite3_bind_null(statement, index);
    }
    check(sqlite3_db_handle(statement), result);
  }
  return *this;
}

bool Statement::step() {
  const int result = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), result);
  return result == SQLITE_ROW;
}

int Statement::columns() const {
  return sqlite3_column_count(statement_.get());
}

std::string Statement::name(int column) const {
  return sqlite3_column_name(statement_.get(), column);
}

Value Statement::value(int column) const {
  sqlite3_stmt* statement = statement_.get();
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string(text, sqlite3_column_bytes(statement, column));
  }
}

Database::Database(const std::filesystem::path& file, bool create) : connection_(nullptr, sqlite3_close_v2) {
  // A reader asks for write access too, to roll back what a killed writer left. SQLite falls back
  // to read-only by itself. The path is absolute so that it is never taken for a "file:" URI.
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(opened);
  if (result != SQLITE_OK) {
    throw failure("cannot open " + file.string() + ": " + sqlite3_errstr(result));
  }
  sqlite3_busy_timeout(opened, busy_timeout_ms);
}

void Database::execute(const std::string& sql, const std::vector<Value>& parameters) {
  prepare(sql).bind(parameters).step();
}

Value Database::scalar(const std::string& sql) const {
  Statement statement = prepare(sql);
  return statement.step() ? statement.value(0) : Value{};
}

void Database::transaction(const std::function<void()>& body) {
  execute("BEGIN IMMEDIATE");
  try {
    body();
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace discobench
