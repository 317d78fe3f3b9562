// A program's own records: TIME NODE FLOW EVENT KEY=VALUE..., one on each line.
#pragma once

#include <functional>
#include <map>

#include "tools/matrix/event_log.h"
#include "tools/matrix/series.h"

namespace linksmith::matrix {

inline constexpr std::uint64_t most_record_bytes = 4 * gibibyte;  // of one program

// The counts and the curves of one flow's.
class RecordDigest {
 public:
  // `start` is the client's, as a time of the log.
  explicit RecordDigest(Duration start) : start_(start) {}

  void add(Duration time, std::string_view event, std::string_view values);
  void report(FlowOutcome& outcome) const;

  Excerpt events;

 private:
  struct Kind {
    std::uint64_t count = 0;
    Series times;
    std::map<std::string, Series, std::less<>> values;  // of the keys that have numbers
  };

  Duration start_;
  std::map<std::string, Kind, std::less<>> kinds_;  // by event
  std::size_t value_series_ = 0;
};

struct RecordSource {
  std::filesystem::path path;
  std::string name;      // for a warning
  std::string episode;   // is added to a record that names another flow
  Duration started;      // the program, as a time of the log
  Duration clock_shift;  // from its machine's Unix time to the log's
  // Gives null for a record that belongs to no flow.
  std::function<RecordDigest*(std::string_view flow)> digest_of;
};

// Returns how many there were. Lines that are no records add one warning, as does a file that is too large to
// read; a file that is not there, none.
std::uint64_t read_records(const RecordSource& source, LogSorter& log, std::vector<std::string>& warnings);

}  // namespace linksmith::matrix
