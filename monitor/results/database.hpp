// SQLite, with ownership and errors.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/schema/keys.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace discobench {

class Statement {
 public:
  Statement(sqlite3* connection, const std::string& sql);

  /// Starts the statement again with these parameters.
  Statement& bind(const std::vector<Value>& parameters);
  /// Runs it up to its next row; false at the end.
  bool step();
  [[nodiscard]] int columns() const;
  [[nodiscard]] std::string name(int column) const;
  [[nodiscard]] Value value(int column) const;

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  Database(const std::filesystem::path& file, bool create);

  [[nodiscard]] Statement prepare(const std::string& sql) const { return {connection_.get(), sql}; }
  void execute(const std::string& sql, const std::vector<Value>& parameters = {});
  /// The first column of the first row, or nothing.
  [[nodiscard]] Value scalar(const std::string& sql) const;
  /// All of what `body` writes is stored, or none of it.
  void transaction(const std::function<void()>& body);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace discobench
