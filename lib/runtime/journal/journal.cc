#include "runtime/journal/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "core/machine.h"
#include "core/spelling.h"
#include "io/capture/capture_file.h"
#include "model/wiring.h"
#include "runtime/journal/async_sink.h"
#include "runtime/journal/event_file.h"
#include "runtime/journal/recording_checkpoints.h"

namespace linksmith::inline journal {
namespace {

namespace fs = std::filesystem;

// Enough of a frame to parse its 5-tuple.
constexpr std::size_t header_bytes = 192;

// Adds `path` to `taken`. Throws an InputError if the file is already there, under any name.
void claim(const fs::path& path, std::vector<fs::path>& taken) {
  if (path.empty()) throw InputError("an output file's name is empty");
  std::error_code unknown;
  const fs::path place = fs::weakly_canonical(fs::absolute(path), unknown);
  for (const fs::path& other : taken) {
    if (path != "/dev/null" &&
        (path == other || fs::equivalent(path, other, unknown) ||
         (!place.empty() && place == fs::weakly_canonical(fs::absolute(other), unknown)))) {
      throw InputError(
          {path.string()},
          fmt::format("the command already uses this file, as {}; choose another name", other.string()));
    }
  }
  taken.push_back(path);
}

}  // namespace

struct Journal::Stream : Immovable {
  Stream(std::string_view its_kind, std::unique_ptr<EventFile> opened)
      : kind(its_kind), file(std::move(opened)) {}
  ~Stream() { file->file().give_up_at({}); }

  std::string_view kind;
  std::unique_ptr<EventFile> file;
  std::unique_ptr<AsyncSink> async_sink;
};

struct Journal::Decisions {
  explicit Decisions(const fs::path& folder) : recording(folder) {}

  Recording recording;
  Recorder recorder;
  std::optional<RecordingCheckpoints> checkpoints;  // in a live run
  std::unique_ptr<AsyncSink> async_sink;
};

Journal::Journal(const Topology& topology, const JournalOptions& options, std::vector<fs::path> others)
    : topology_(topology) {
  for (const InputDigest& input : topology.inputs()) others.push_back(input.path);
  const bool live = !options.cpus.empty();
  const std::size_t workers = options.workers;
  if (options.record) {
    for (const ScheduledChange& event : topology.events) {
      if (event.rewind)
        throw InputError(event.action.place,
                         "a recording cannot repeat a rewind; leave out one or the other");
    }
    for (const DirectionSettings& settings : settings_for(topology)) {
      if (settings.ever([](const Conditions& keys) { return keys.background.on(); }) &&
          settings.ever([](const Conditions& keys) { return keys.aqm.draws(); }))
        throw InputError(topology.links[settings.index / 2].place,
                         "a recording cannot repeat what RED or PIE does to a background load; leave out one "
                         "of the three");
    }
    decisions_ = std::make_unique<Decisions>(*options.record);
    claim(decisions_->recording.topology_path(), others);
    if (live) {
      decisions_->checkpoints.emplace(decisions_->recording, decisions_->recorder, topology, options.cpus);
      decisions_->async_sink = std::make_unique<AsyncSink>(
          *decisions_->checkpoints, [] {}, AsyncSinkConfig{64 * mebibyte, 0, true, options.cpus, workers});
    }
  }
  if (options.observer != nullptr) {
    observed_ = std::make_unique<AsyncSink>(
        *options.observer, [] {},
        AsyncSinkConfig{options.observer_ring_bytes, header_bytes, true, allowed_cpus(), workers,
                        std::chrono::milliseconds(20)});
  }
  const auto open = [&](std::string_view kind, const std::optional<fs::path>& path, bool is_log) -> Stream* {
    if (!path) return nullptr;
    claim(*path, others);
    // If a pipe's reader exits, only that output should fail, not the run.
    static_cast<void>(std::signal(SIGPIPE, [](int) {}));
    Stream& stream = *streams_.emplace_back(std::make_unique<Stream>(
        kind, is_log ? open_packet_log(*path, options.rotation, options.to_unix_time, topology)
                     : open_capture(*path, options.rotation, options.to_unix_time)));
    if (!live) return &stream;
    const AsyncSinkConfig plan{32 * mebibyte, is_log ? header_bytes : longest_captured_frame, false,
                               options.cpus, workers};
    stream.async_sink =
        std::make_unique<AsyncSink>(*stream.file, [&stream] { stream.file->file().flush(); }, plan);
    return &stream;
  };
  Stream* const log = open("packet_log", options.packet_log, true);
  Stream* const sent = open("capture", options.capture_sent, false);
  Stream* const taken_in = open("capture_in", options.capture_taken_in, false);
  for (const bool captured : options.captured) {
    const auto sink = [&](Stream* stream) -> EventSink* {
      if (stream == nullptr) return nullptr;
      return live ? &stream->async_sink->sink_for(0) : stream->file.get();
    };
    Taps& taps = taps_.emplace_back();
    taps.log = sink(log);
    if (decisions_) taps.decisions = live ? &decisions_->async_sink->sink_for(0) : &decisions_->recorder;
    taps.sent = sink(captured ? sent : nullptr);
    taps.taken_in = sink(captured ? taken_in : nullptr);
    if (observed_) taps.log = taps.sent = taps.taken_in = taps.queued = &observed_->sink_for(0);
  }
}

Journal::~Journal() = default;

void Journal::finish(RunResult& result) {
  for (const auto& stream : streams_) {
    if (stream->async_sink) stream->file->file().give_up_at(machine_time() + std::chrono::seconds(1));
  }
  for (const auto& stream : streams_) {
    const std::uint64_t overflow = stream->async_sink ? stream->async_sink->finish() : 0;
    RotatingFile& file = stream->file->file();
    file.flush();
    result.outputs.push_back({stream->kind, file.path(), file.written(), overflow + file.lost()});
    if (overflow + file.lost() == 0 && file.failure().empty()) continue;
    result.lost_output = true;
    result.invalidate(fmt::format("{} lacks {} entries: {}", file.path().string(), overflow + file.lost(),
                                  file.failure().empty() ? "they came faster than they could be written"
                                                         : "it could not be written: " + file.failure()));
  }
  if (decisions_) finish_recording(result);
  if (observed_ && observed_->finish() != 0)
    result.invalidate("packets came faster than they could be measured; set lower rates");
}

void Journal::finish_recording(RunResult& result) {
  const std::uint64_t overflow = decisions_->async_sink ? decisions_->async_sink->finish() : 0;
  decisions_->checkpoints.reset();
  Recorder& recorder = decisions_->recorder;
  OutputResult& output = result.outputs.emplace_back(OutputResult{
      "record", decisions_->recording.topology_path(), recorder.taken(), overflow + recorder.lost()});
  try {
    decisions_->recording.save(topology_, recorder, result);
  } catch (const Error& error) {
    output.lost += std::exchange(output.written, 0);
    result.lost_output = true;
    return result.invalidate(fmt::format("the recording could not be saved: {}", error.what()));
  }
  if (output.lost == 0) return;
  result.lost_output = true;
  result.invalidate(fmt::format(
      "the recording repeats only the first {} of {} decisions, since the rest {}; record less traffic",
      output.written, output.written + output.lost,
      overflow != 0 ? "came faster than they could be kept" : "are over its limit"));
}

std::vector<bool> captured_directions(const Topology& topology, std::span<const std::string> links) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<bool> captured(directions.size(), links.empty());
  std::vector<std::string> names;
  for (const LinkDirection& direction : directions) {
    names.push_back(direction.link().name);
    names.push_back(direction.link().id());
    names.push_back(fmt::format("{}/{}", direction.link().id(), side_names[direction.side()]));
  }
  for (const std::string& given : links) {
    if (std::ranges::count(names, given) == 0) {
      const std::vector<std::string_view> known(names.begin(), names.end());
      throw InputError({"--capture-link"},
                       fmt::format("there is no link '{}'{}", given, suggestion(given, known)));
    }
    for (std::size_t i = 0; i < names.size(); ++i) captured[i / 3] = captured[i / 3] || names[i] == given;
  }
  return captured;
}

}  // namespace linksmith::inline journal
