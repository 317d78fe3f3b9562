// An SQLite file. Values reach a statement only as its parameters.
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

    // Null gives 0, or no text.
    std::int64_t whole(int column) const;
    double real(int column) const;
    std::string text(int column) const;
    bool is_null(int column) const;
  };

  Database(std::filesystem::path path, bool create);

  // Any number of statements, without parameters.
  void run_script(const std::string& script);
  void run(const char* statement, std::initializer_list<Parameter> parameters);
  void read(const char* query, const std::function<void(const Row&)>& take);
  std::int64_t last_row() const;
  // All of its work is stored, or none.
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
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;  // by their literals
};

}  // namespace linksmith::bench
