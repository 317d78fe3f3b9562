// Reads the records that a program writes itself, one per line: TIME NODE FLOW EVENT KEY=VALUE...
#pragma once

#include <functional>
#include <map>

#include "tools/matrix/event_log.h"
#include "tools/matrix/series.h"

namespace linksmith::matrix {

inline constexpr std::uint64_t most_record_bytes = 4 * gibibyte;  // per program

// Accumulates the counts and the time series of one pair's records.
class RecordDigest {
 public:
  // `start` is the client's start, in log time.
  explicit RecordDigest(Duration start) : start_(start) {}

  void add(Duration time, std::string_view event, std::string_view values);
  void report(FlowOutcome& outcome) const;

  Excerpt events;

 private:
  struct Kind {
    std::uint64_t count = 0;
    Series times;
    std::map<std::string, Series, std::less<>> values;  // by key, for numeric values
  };

  Duration start_;
  std::map<std::string, Kind, std::less<>> kinds_;  // by event
  std::size_t value_series_ = 0;
};

struct RecordSource {
  std::filesystem::path path;
  std::string name;      // the program's name, for warnings
  std::string lab_spec;  // appended as run=NAME to a record that names another pair
  Duration started;      // the program's start, in log time
  Duration clock_shift;  // add to the program's Unix time to get log time
  // Returns the digest of the named pair, or null if there is no such pair.
  std::function<RecordDigest*(std::string_view flow)> digest_of;
};

// Returns the number of valid records. Malformed lines add a single warning, as does a file that is too
// large. A missing file is not an error.
std::uint64_t read_records(const RecordSource& source, LogSorter& log, std::vector<std::string>& warnings);

}  // namespace linksmith::matrix
