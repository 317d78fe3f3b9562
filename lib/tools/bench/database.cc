#include "tools/bench/database.h"

#include <sqlite3.h>

#include "core/error.h"

namespace linksmith::bench {

std::int64_t Database::Row::whole(int column) const { return sqlite3_column_int64(statement, column); }
double Database::Row::real(int column) const { return sqlite3_column_double(statement, column); }
bool Database::Row::is_null(int column) const {
  return sqlite3_column_type(statement, column) == SQLITE_NULL;
}

std::string Database::Row::text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {bytes, bytes + sqlite3_column_bytes(statement, column)};
}

void Database::Close::operator()(sqlite3* handle) const noexcept { sqlite3_close(handle); }
void Database::Close::operator()(sqlite3_stmt* statement) const noexcept { sqlite3_finalize(statement); }

// Readers also open the file read-write if permitted, so that SQLite can roll back a killed writer's journal.
Database::Database(std::filesystem::path path, bool create) : path_(std::move(path)) {
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(absolute(path_).c_str(), &handle,
                                     SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(handle);
  check(result);
  sqlite3_busy_timeout(handle, 60'000);
}

int Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
  const bool is_input = result == SQLITE_NOTADB || result == SQLITE_CORRUPT || result == SQLITE_ERROR;
  throw Error(is_input ? ExitStatus::bad_input : ExitStatus::could_not_run, {path_.string()},
              sqlite3_errmsg(handle_.get()));
}

void Database::run_script(const std::string& script) {
  check(sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepared(const char* statement) {
  auto& kept = statements_[statement];
  sqlite3_stmt* made = nullptr;
  if (!kept) check(sqlite3_prepare_v2(handle_.get(), statement, -1, &made, nullptr));
  if (!kept) kept.reset(made);
  sqlite3_reset(kept.get());
  return kept.get();
}

void Database::run(const char* statement, std::initializer_list<Parameter> parameters) {
  sqlite3_stmt* const ready = prepared(statement);
  int index = 0;
  for (const Parameter& parameter : parameters) {
    check(sqlite3_bind_null(ready, ++index));
    if (const auto* const whole = std::get_if<std::int64_t>(&parameter))
      check(sqlite3_bind_int64(ready, index, *whole));
    if (const auto* const real = std::get_if<double>(&parameter))
      check(sqlite3_bind_double(ready, index, *real));
    if (const auto* const text = std::get_if<std::string_view>(&parameter))
      check(sqlite3_bind_text64(ready, index, text->data(), text->size(), nullptr, SQLITE_UTF8));
  }
  check(sqlite3_step(ready));
}

void Database::read(const char* query, const std::function<void(const Row&)>& take) {
  for (const Row row{prepared(query)}; check(sqlite3_step(row.statement)) == SQLITE_ROW;) take(row);
}

std::int64_t Database::last_row() const { return sqlite3_last_insert_rowid(handle_.get()); }

void Database::transact(const std::function<void()>& work) {
  run_script("BEGIN");
  try {
    work();
    run_script("COMMIT");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace linksmith::bench
