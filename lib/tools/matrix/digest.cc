#include "tools/matrix/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "tools/matrix/records.h"
#include "tools/matrix/supervisor.h"

namespace linksmith::matrix {
namespace {

constexpr auto ending_names = std::to_array<std::string_view>(
    {"not-started", "own", "stopped", "timeout", "not-ready", "output", "processes", "records"});

// Returns the head and the tail of a file.
std::string sample_of(const std::filesystem::path& path, std::streamoff at_each_end) {
  std::ifstream file(path, std::ios::ate);
  const std::streamoff size = std::max<std::streamoff>(file.tellg(), 0);
  const auto part = [&](std::streamoff from, std::streamoff count) {
    std::string text(static_cast<std::size_t>(count), '\0');
    file.seekg(from).read(text.data(), count);
    return text;
  };
  return size <= 2 * at_each_end ? part(0, size)
                                 : part(0, at_each_end) + "\n[...]\n" + part(size - at_each_end, at_each_end);
}

class Digester {
 public:
  Digester(const LabConfig& config, const Scoreboard& board, LogSorter& log, Duration to_log_time)
      : config_(config), board_(board), log_(log), to_log_time_(to_log_time) {
    for (const PairConfig& flow : config.flows) {
      flow_named_[flow.name] = digests_.size();
      digests_.emplace_back(log_time(start_of(flow)));
    }
  }

  void take_program(const NodeConfig& node, std::size_t index, LabOutcome& outcome) {
    const ProgramConfig& program = config_.programs[index];
    const ProgramState& program_state = board_[index];
    if (program_state.started.load() == never) return;
    RecordDigest* const own = digest_named(program.flow);
    const auto note = [&](Time time, std::string_view event, const std::string& more) {
      const std::string_view line =
          log_.add(log_time(time), fmt::format("{} {} {} program={}{}", node.name,
                                               own != nullptr ? program.flow : config_.name, event,
                                               program.is_server ? "server" : "client", more));
      if (own != nullptr) own->events.add(line);
    };
    note(program_state.started, "start", "");
    const RecordSource source{
        config_.work / std::filesystem::path(program.records).filename(),
        program.name,
        own != nullptr ? program.flow : config_.name,
        log_time(program_state.started),
        program_state.clock_shift + Duration(config_.clock_shift_ns),
        [&](std::string_view flow) { return own != nullptr ? own : digest_named(flow); }};
    outcome.record_count += read_records(source, log_, outcome.warnings);
    note(program_state.ended, "end",
         fmt::format(" how={} status={}", name_of(program_state.ending, ending_names), program_state.status));
  }

  FlowOutcome flow(std::size_t index, PacketTracker& tracker) {
    constexpr std::size_t most_troubled_in_detail = 100;
    const PairConfig& pair_config = config_.flows[index];
    const auto is_troubled = [&](std::size_t program) {
      return program != PairConfig::no_index && board_[program].ending != Ending::stopped &&
             (board_[program].ending != Ending::own || board_[program].status != 0);
    };
    // A lab's only pair always keeps its details, because it may still fail the plan's acceptance rules.
    const bool in_detail =
        pair_config.in_detail || config_.flows.size() == 1 ||
        ((is_troubled(pair_config.client_program) || is_troubled(pair_config.server_program)) &&
         troubled_++ < most_troubled_in_detail);
    FlowOutcome flow{end_of(pair_config.client_program, in_detail),
                     end_of(pair_config.server_program, in_detail)};
    tracker.report(index, start_of(pair_config), flow);
    digests_[index].report(flow);
    if (!in_detail) {
      flow.curves = {};
      return flow;
    }
    for (const Excerpt* const excerpt :
         {&tracker.events(index), static_cast<const Excerpt*>(&digests_[index].events)}) {
      flow.events.insert(flow.events.end(), excerpt->lines().begin(), excerpt->lines().end());
      flow.event_count += excerpt->count();
    }
    std::ranges::sort(flow.events);
    return flow;
  }

 private:
  Duration log_time(Time time) const { return time.time_since_epoch() + to_log_time_; }

  Time start_of(const PairConfig& flow) const {
    const Time started = board_[flow.client_program].started;
    return started == never ? board_.go_time().load() : started;
  }

  RecordDigest* digest_named(std::string_view flow) {
    const auto found = flow_named_.find(flow);
    return found == flow_named_.end() ? nullptr : &digests_[found->second];
  }

  ProgramEnd end_of(std::size_t index, bool in_detail) const {
    if (index == PairConfig::no_index || board_[index].started.load() == never) return {};
    const ProgramState& program_state = board_[index];
    ProgramEnd end{program_state.ending, program_state.status,
                   to_seconds(program_state.ended.load() - program_state.started.load()),
                   program_state.listened};
    const std::filesystem::path path = output_file(config_, config_.programs[index]);
    if (!exists(path)) return end;
    end.file = path.filename();
    const std::string text = sample_of(path, in_detail ? 4000 : 200);
    const std::string last = trimmed(text.substr(text.size() - std::min<std::size_t>(text.size(), 200)));
    end.last_words = last.substr(last.rfind('\n') + 1);
    if (in_detail) end.output = text;
    return end;
  }

  const LabConfig& config_;
  const Scoreboard& board_;
  LogSorter& log_;
  Duration to_log_time_;
  std::vector<RecordDigest> digests_;
  std::map<std::string, std::size_t, std::less<>> flow_named_;
  std::size_t troubled_ = 0;
};

}  // namespace

void digest_flows(const LabConfig& config, const Scoreboard& board, PacketTracker& tracker, LogSorter& log,
                  Duration to_log_time, LabOutcome& outcome) {
  constexpr std::size_t most_warnings = 10;
  Digester digester(config, board, log, to_log_time);
  for (const NodeConfig& node : config.nodes) {
    for (const std::size_t program : node.programs) digester.take_program(node, program, outcome);
  }
  for (std::size_t flow = 0; flow < config.flows.size(); ++flow)
    outcome.flows.push_back(digester.flow(flow, tracker));
  if (const std::size_t count = outcome.warnings.size(); count > most_warnings) {
    outcome.warnings.resize(most_warnings);
    outcome.warnings.push_back(fmt::format("and {} more such warnings", count - most_warnings));
  }
}

}  // namespace linksmith::matrix
