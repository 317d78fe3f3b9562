#include "model/tc/tc_script.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <optional>
#include <span>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/parameter_list.h"

namespace linksmith::inline tc {
namespace {

using TcWords = std::vector<std::string>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool is_tc(std::string_view word) { return word == "tc" || word.ends_with("/tc"); }

// Splits a shell script into words. Drops comments and line continuations, and turns && and || into ";".
TcWords script_words(std::string_view script) {
  std::string text = trimmed(script);
  for (const char* const continuation : {"\\\r\n", "\\\r", "\\\n", " \\ "})
    boost::replace_all(text, continuation, " ");
  boost::replace_all(text, "\u00a0", " ");
  for (const char* const separator : {";", "&&", "||"}) boost::replace_all(text, separator, " ; ");
  std::vector<std::string> lines;
  boost::split(lines, text, boost::is_any_of("\r\n"));
  // A leading "# " is a root prompt rather than a comment, unless some tc command appears without it.
  const bool prompted = std::ranges::none_of(lines, [](const std::string& line) {
    return !trimmed(line).starts_with('#') && line.find("tc ") != std::string::npos;
  });
  TcWords words;
  for (const std::string& whole : lines) {
    std::string line = trimmed(whole);
    if (prompted && (line.starts_with("# tc ") || line.starts_with("# sudo "))) line.erase(0, 2);
    if (line.starts_with('#')) continue;
    const TcWords more = split_words(line.substr(0, line.find(" #")));
    // Skips whatever precedes "tc", such as a prompt or "sudo".
    const auto command = std::ranges::find_if(more, is_tc);
    const bool holds_one = command != more.end() && std::find(more.begin(), command, "netem") == command;
    words.insert(words.end(), holds_one ? command : more.begin(), more.end());
  }
  return words;
}

// YAML may have folded all lines into one, so statements are split at their first words, not at newlines.
std::vector<TcWords> statements_of(const TcWords& words) {
  std::vector<TcWords> statements(1);
  bool follows_tc = false;
  bool is_redirected = false;
  for (const std::string& word : words) {
    const bool is_target = std::exchange(is_redirected, word.ends_with('>'));
    if (is_target || is_one_of(word, {"sudo", "$"}) || word.find('>') != std::string::npos) continue;
    if (follows_tc && word.starts_with('-')) continue;
    // tc accepts any prefix of a keyword.
    const bool is_qdisc = word == "qdisc" || (follows_tc && std::string_view("qdisc").starts_with(word));
    follows_tc = is_tc(word);
    if (word == ";" || follows_tc || is_qdisc || word == "Sent") statements.emplace_back();
    if (word != ";" && !follows_tc) statements.back().push_back(is_qdisc ? "qdisc" : word);
  }
  std::erase_if(statements, [](const TcWords& statement) { return statement.empty(); });
  return statements;
}

// Removes the words that say where a qdisc is attached: dev, parent, handle, root and so on.
TcWords without_attachment(std::span<const std::string> words) {
  TcWords rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_one_of(words[i], {"dev", "parent", "handle", "refcnt"})) {
      ++i;
    } else if (words[i] != "root" && !words[i].ends_with(':')) {
      rest.push_back(words[i]);
    }
  }
  return rest;
}

bool has_word(const TcWords& words, std::string_view word) { return std::ranges::count(words, word) != 0; }

class TcScript {
 public:
  void take(const TcWords& statement) {
    const std::string& first = statement.front();
    if (is_one_of(first, {"class", "filter"})) {
      throw InputError(fmt::format(
          "a tc {} cannot be translated; give the netem command alone, with the link's 'rate' and 'flows'",
          first));
    }
    const std::string verb = first == "qdisc" && statement.size() > 1 ? statement[1] : "";
    if (first == "qdisc" ? is_one_of(verb, {"", "show", "sh", "list", "ls"}) : !has_word(statement, "netem"))
      return;
    const auto dev = std::find(statement.begin(), statement.end() - 1, "dev");
    const std::string name = dev == statement.end() - 1 ? "" : dev[1];
    if (!verb.empty() && std::string_view("delete").starts_with(verb)) {
      if (!has_word(statement, "ingress") && !has_word(statement, "clsact")) devices_.erase(name);
      deletes_ = true;
      return;
    }
    listed_ = listed_ || verb == "netem";
    add(statement, devices_[name]);
  }

  TcQdiscs finish() const {
    const Device* found = nullptr;
    // Most devices have an AQM by default. It counts only if nothing else has been set up.
    const auto shapes = [](const auto& entry) { return entry.second.netem || entry.second.tbf; };
    const bool has_shaper = std::ranges::any_of(devices_, shapes);
    for (const auto& entry : devices_) {
      const Device& device = entry.second;
      if (has_shaper ? !shapes(entry) : device.aqm.empty()) continue;
      if (!device.other.empty()) {
        throw InputError(
            fmt::format("the {} qdisc cannot be translated; give the netem command alone, with the link's "
                        "'rate', 'queue' or 'aqm'",
                        device.other));
      }
      if (found != nullptr &&
          (found->netem != device.netem || found->tbf != device.tbf || found->aqm != device.aqm))
        refuse_second("netem");
      found = &device;
    }
    if (found == nullptr)
      throw InputError(deletes_ ? "the command deletes a qdisc; give the one that adds it"
                                : "there is no netem qdisc in it");
    return {found->netem.value_or(TcWords{}), found->tbf.value_or(TcWords{}), found->aqm, listed_};
  }

 private:
  struct Device {
    std::optional<TcWords> netem;
    std::optional<TcWords> tbf;
    TcWords aqm;
    bool has_root_aqm = false;
    std::string other;  // any other qdisc that shapes or queues
  };

  [[noreturn]] static void refuse_second(std::string_view kind) {
    throw InputError(
        fmt::format("it has qdiscs that differ; give one {} qdisc for each direction, under 'forward' and "
                    "'reverse', and later changes as 'events'",
                    kind));
  }

  static void add(const TcWords& statement, Device& device) {
    const TcWords words = without_attachment(statement);
    const auto kind = std::ranges::find_if(
        words, [](const std::string& word) { return is_one_of(word, {"netem", "tbf"}); });
    if (kind != words.end()) {
      std::optional<TcWords>& qdisc = *kind == "netem" ? device.netem : device.tbf;
      const TcWords arguments(kind + 1, words.end());
      if (qdisc && *qdisc != arguments) refuse_second(*kind);
      qdisc = arguments;
      if (has_word(statement, "root") && std::exchange(device.has_root_aqm, false)) device.aqm.clear();
      return;
    }
    const auto aqm = std::ranges::find_if(
        words, [](const std::string& word) { return is_one_of(word, {"fq_codel", "codel", "dualpi2"}); });
    if (aqm != words.end()) {
      TcWords arguments(aqm, words.end());
      // `tc qdisc show` says nothing of ECN if that is off.
      if (*aqm != "dualpi2" && !has_word(arguments, "ecn") && !has_word(arguments, "noecn") &&
          (words[1] == *aqm || *aqm == "codel"))
        arguments.emplace_back("noecn");
      if (*aqm == "codel" && !has_word(arguments, "limit"))
        arguments.insert(arguments.end(), {"limit", "1000"});
      if (!device.aqm.empty() && !device.has_root_aqm && device.aqm != arguments) refuse_second(*aqm);
      device.aqm = std::move(arguments);
      device.has_root_aqm = !has_word(statement, "parent");
      return;
    }
    const auto other = std::ranges::find_if(words, [](const std::string& word) {
      return !is_one_of(word, {"qdisc", "add", "replace", "change"});
    });
    // The first list of qdiscs is harmless: they only classify packets, or are not in the egress queueing
    // path.
    if (other != words.end() && !is_one_of(*other, {"prio", "mq", "noqueue", "ingress", "clsact"}) &&
        (has_word(statement, "parent") || is_one_of(*other, {"htb", "hfsc", "cbq", "cake"})))
      device.other = *other;
  }

  std::map<std::string, Device> devices_;
  bool listed_ = false;
  bool deletes_ = false;
};

}  // namespace

TcQdiscs find_qdiscs(std::string_view text) {
  const TcWords words = script_words(text);
  if (!has_word(words, "netem") && !has_word(words, "qdisc") && std::ranges::none_of(words, is_tc))
    return {words, {}};
  TcScript script;
  for (const TcWords& statement : statements_of(words)) script.take(statement);
  return script.finish();
}

}  // namespace linksmith::inline tc
