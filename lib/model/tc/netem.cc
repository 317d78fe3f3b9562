#include "model/tc/netem.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/tc/tc_script.h"
#include "model/tc/tc_units.h"

namespace linksmith::inline tc {
namespace {

// The order must match tc's, because an abbreviation selects the first keyword that starts with it.
constexpr auto keywords =
    std::to_array<std::string_view>({"limit", "latency", "delay", "loss", "drop", "ecn", "reorder", "corrupt",
                                     "gap", "duplicate", "distribution", "rate", "slot", "seed"});

class NetemReader {
 public:
  explicit NetemReader(TcQdiscs qdiscs)
      : words_(std::move(qdiscs.netem)),
        tbf_(std::move(qdiscs.tbf)),
        aqm_(std::move(qdiscs.aqm)),
        listed_(qdiscs.listed) {}

  NetemKeys read() && {
    while (next_ < words_.size()) {
      const std::string word = words_[next_++];
      const auto keyword =
          std::ranges::find_if(keywords, [&](std::string_view known) { return known.starts_with(word); });
      if (keyword == keywords.end()) {
        throw InputError(fmt::format("'{}' is not an option of netem, or is one value too many{}", word,
                                     suggestion(word, keywords, "nearest option")));
      }
      at_place({std::string(*keyword)}, [&] { read_option(*keyword); });
    }
    finish();
    if (!aqm_.empty() && rate_.limited())
      result_.notes.push_back(
          fmt::format("in Linux, the backlog of netem's rate does not reach {}; here it does", aqm_.front()));
    if (!tbf_.empty()) at_place({"tbf"}, [&] { read_tbf(); });
    if (!aqm_.empty()) {
      result_.keys["aqm"] = join_words(aqm_);
      result_.keys.erase("queue");  // a child qdisc brings its own limit
    }
    return std::move(result_);
  }

 private:
  const std::string& take() {
    if (next_ == words_.size()) throw InputError("its value is missing");
    return words_[next_++];
  }
  bool number_follows() const {
    return next_ < words_.size() && words_[next_].find_first_of("0123456789.-") == 0;
  }
  bool take_word(std::string_view word) {
    const bool found = next_ < words_.size() && word.starts_with(words_[next_]);
    next_ += found ? 1 : 0;
    return found;
  }
  // `tc qdisc show` prints a label before values that are positional in a command, so skip `label` if
  // present.
  bool value_follows(std::string_view label) {
    if (next_ < words_.size() && words_[next_] == label) ++next_;
    return number_follows();
  }
  std::string take_share() { return to_text(tc_percent(take())); }

  std::string take_correlation(std::string_view before) {
    const Probability correlation = number_follows() ? tc_percent(take()) : Probability{};
    correlates_ = correlates_ || correlation.fraction > 0;
    return correlation.fraction > 0 ? std::string(before) + to_text(correlation) : "";
  }
  std::string take_odds() {
    const std::string share = take_share();
    return share + take_correlation(" correlation ");
  }

  void read_option(std::string_view option) {
    auto& keys = result_.keys;
    if (option == "limit") keys["queue"] = fmt::format("{} packets", tc_size(take()));
    if (option == "latency" || option == "delay") read_delay();
    if (option == "loss" || option == "drop") keys["loss"] = take_loss();
    if (option == "ecn") keys["ecn"] = "true";
    if (option == "reorder") keys["reorder"] = take_odds() + " early";
    if (option == "corrupt" || option == "duplicate") keys[std::string(option)] = take_odds();
    if (option == "gap") gap_ = parse_count(take());
    if (option == "distribution") keys["distribution"] = take();
    if (option == "rate") read_rate();
    if (option == "slot") keys["slot"] = take_slot();
    if (option == "seed") result_.seed = parse_count(take());
  }

  void read_delay() {
    delay_ = tc_time(take());
    result_.keys["delay"] = to_text(delay_);
    if (!number_follows()) return;
    jitter_ = tc_time(take());
    result_.keys["jitter"] = to_text(jitter_);
    if (std::string correlation = take_correlation(""); !correlation.empty())
      result_.keys["jitter_correlation"] = std::move(correlation);
  }

  std::string take_loss() {
    const auto take_model = [&](std::string text, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const std::string_view label = name == "bad" ? "1-h" : name == "good" ? "1-k" : name;
        if (value_follows(label) || name == *names.begin()) text += fmt::format(" {} {}", name, take_share());
      }
      return text;
    };
    if (take_word("state")) return take_model("four-state", {"p13", "p31", "p32", "p23", "p14"});
    if (take_word("gemodel")) return take_model("gilbert-elliott", {"p", "r", "bad", "good"});
    if (next_ < words_.size() && words_[next_] == "random") ++next_;
    return take_odds();
  }

  void read_rate() {
    const std::string& text = take();
    rate_ = tc_rate(text);
    result_.keys["rate"] = to_text(rate_);
    if (lowered(text).ends_with("bps"))
      result_.notes.push_back(
          fmt::format("to tc, '{}' is in bytes a second, so the rate is {}/s", text, to_text(rate_)));
    if (value_follows("packetoverhead")) result_.keys["overhead"] = take();
    const std::string cell = value_follows("cellsize") ? take() : "0";
    const std::string overhead = value_follows("celloverhead") ? " overhead " + take() : "";
    if (!is_none(cell)) result_.keys["cell"] = cell + overhead;
  }

  // Reads a tbf qdisc that is chained with netem. The backlog builds in tbf, so its limit becomes the queue.
  void read_tbf() {
    if (rate_.limited()) throw InputError("netem has a rate too; keep one of them");
    words_ = std::move(tbf_);
    std::uint64_t burst = 0;
    std::optional<std::uint64_t> limit;
    std::optional<Duration> latency;
    const auto take_size = [&] {
      const std::string& size = take();
      return tc_size(size.substr(0, size.find('/')));
    };
    for (next_ = 0; next_ < words_.size();) {
      const std::string word = take();
      if (word == "rate") {
        read_rate();
      } else if (word == "burst" || word == "buffer" || word == "maxburst") {
        burst = take_size();
      } else if (word == "limit") {
        limit = take_size();
      } else if (word == "latency" || word == "lat") {
        latency = tc_time(take());
      } else if (const std::string& value = take(); value != "0b" && value != "ethernet") {
        throw InputError(fmt::format("'{}' cannot be translated; rate, burst, limit and latency can", word));
      }
    }
    if (!rate_.limited() || burst == 0 || (!limit && !latency))
      throw InputError("it needs a rate, a burst, and a limit or a latency");
    if (!limit) {
      const double seconds = std::chrono::duration<double>(*latency).count();
      limit = burst + static_cast<std::uint64_t>(
                          std::llround(seconds * static_cast<double>(rate_.bits_per_second) / 8));
    }
    result_.keys["burst"] = fmt::format("{}B", burst);
    result_.keys["queue"] = fmt::format("{}B", *limit);
  }

  std::string take_slot() {
    std::string text;
    if (take_word("distribution")) {
      const std::string name = listed_ ? "normal" : join_words({take()});
      if (listed_)
        result_.notes.emplace_back("tc does not show the slots' distribution; it is taken as normal");
      text = to_text(tc_slot_time(take()));
      text += fmt::format(" jitter {} distribution {}", to_text(tc_slot_time(take())), name);
    } else {
      text = to_text(tc_slot_time(take()));
      if (number_follows()) text += " max " + to_text(tc_slot_time(take()));
    }
    for (int budgets = 0; budgets < 2; ++budgets) {
      const char* const name = take_word("packets") ? "packets" : take_word("bytes") ? "bytes" : nullptr;
      // To netem, 0 is no limit.
      if (const std::uint64_t most = name == nullptr ? 0 : tc_size(take()); most != 0)
        text += fmt::format(" {} {}", name, most);
    }
    return text;
  }

  void finish() {
    auto& keys = result_.keys;
    const bool delays = delay_ > Duration::zero();
    const bool reorders = keys.contains("reorder") && !keys["reorder"].starts_with("0% ");
    if (reorders && !delays) throw InputError("'reorder' needs a 'delay' for packets to skip");
    if (gap_ > 0 && !reorders) throw InputError("'gap' needs 'reorder'");
    if (gap_ > 1) keys["reorder"] += fmt::format(" gap {}", gap_);
    if (keys.contains("distribution") && jitter_ == Duration::zero())
      throw InputError("'distribution' needs a 'delay' with a jitter");
    const bool jitters = jitter_ > Duration::zero();
    if (jitters) keys[rate_.limited() ? "jitter_waits" : "jitter_reorders"] = "true";
    if (jitters && listed_)
      result_.notes.emplace_back("tc does not show the jitter's distribution; unless it is uniform, add it");
    if (reorders && rate_.limited())
      result_.notes.emplace_back(
          "in netem a reordered packet skips the rate's queue too; here it skips only the delay");
    if (jitters && keys.contains("duplicate"))
      result_.notes.emplace_back(
          "in netem a duplicate draws its own jitter; here it has that of its original");
    if (delays && tbf_.empty()) {
      result_.notes.push_back(
          fmt::format("netem's limit ({}) also counts delayed packets; here it bounds only the queue",
                      keys.contains("queue") ? keys["queue"] : "by default 1000 packets"));
    }
    if (correlates_)
      result_.notes.emplace_back(
          "netem's correlation changes the mean; here the mean is as stated, and successive packets are "
          "correlated");
  }

  std::vector<std::string> words_;
  std::vector<std::string> tbf_;
  std::vector<std::string> aqm_;
  bool listed_;
  std::size_t next_ = 0;
  NetemKeys result_;
  Duration delay_{};
  Duration jitter_{};
  BitRate rate_;
  std::uint64_t gap_ = 0;
  bool correlates_ = false;
};

}  // namespace

NetemKeys translate_netem(std::string_view arguments) { return NetemReader(find_qdiscs(arguments)).read(); }

}  // namespace linksmith::inline tc
