// A thin wrapper for an SQLite file. Values are always bound as parameters, never pasted into SQL.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace linksmith::bench {

// Every method throws an Error that begins with the path.
class Database {
 public:
  using Parameter = std::variant<std::nullptr_t, std::int64_t, double, std::string_view>;

  struct Row {
    sqlite3_stmt* statement;

    // NULL reads as 0, or as an empty string.
    std::int64_t whole(int column) const;
    double real(int column) const;
    std::string text(int column) const;
    bool is_null(int column) const;
  };

  Database(std::filesystem::path path, bool create);

  // Runs any number of statements that have no parameters.
  void run_script(const std::string& script);
  void run(const char* statement, std::initializer_list<Parameter> parameters);
  void read(const char* query, const std::function<void(const Row&)>& take);
  std::int64_t last_row() const;
  // Runs `work` in one transaction, and rolls back if it throws.
  void transact(const std::function<void()>& work);

 private:
  struct Close {
    void operator()(sqlite3* handle) const noexcept;
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  sqlite3_stmt* prepared(const char* statement);
  int check(int result) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;  // keyed by SQL literal
};

}  // namespace linksmith::bench
