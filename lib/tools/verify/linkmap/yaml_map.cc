#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "tools/verify/linkmap/figures.h"
#include "tools/verify/linkmap/link_map.h"

namespace linksmith::linkmap {
namespace {

using Fields = std::map<std::string, YAML::Node>;

// A map's own keys win over those that it merges, and an earlier merge over a later one.
// NOLINTNEXTLINE(misc-no-recursion): the first reader has refused merges that are circular
void gather(const YAML::Node& map, Fields& fields) {
  for (const auto& item : map) {
    if (map.IsSequence()) gather(item, fields);
    if (map.IsMap() && item.first.Scalar() != "<<")
      fields.emplace(without_whitespace(item.first.Scalar()), item.second);
  }
  if (map.IsMap() && map["<<"]) gather(map["<<"], fields);
}

Fields fields_of(const YAML::Node& map) {
  Fields fields;
  gather(map, fields);
  return fields;
}

Fields fields_under(const Fields& outer, const std::string& key) {
  return outer.contains(key) ? fields_of(outer.at(key)) : Fields{};
}

// The words of a tc script that can set a rate, delay or loss: netem's arguments, and the rate of a tbf.
std::vector<std::string> netem_words(const YAML::Node& list) {
  std::string text = list.Scalar();
  for (const auto& item : list) text += '\n' + item.Scalar();
  std::erase_if(text, [](char c) { return c == '\\' || c == '"' || c == '\''; });
  std::ranges::replace(text, ';', ' ');
  std::string qdisc =
      text.find("qdisc") == std::string::npos && text.find("netem") == std::string::npos ? "netem" : "";
  std::vector<std::string> words;
  std::string before;
  std::string device;
  const auto qdiscs_device = [](const std::vector<std::string>& line) {
    const auto dev = std::ranges::find(line, "dev");
    return line.end() - dev > 1 && std::ranges::count(line, "ingress") == 0 ? dev[1] : "";
  };
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream(line);
    std::vector<std::string> own{std::istream_iterator<std::string>(stream), {}};
    const bool is_prompt = own.size() > 1 && (own[1] == "tc" || own[1] == "sudo");
    for (const std::string& word : own) {
      if (word.starts_with('#') && !(is_prompt && &word == own.data())) break;
      if (before == "qdisc" && word.starts_with("del") && qdiscs_device(own) == device) words.clear();
      if (word == "netem") device = qdiscs_device(own);
      if (word == "qdisc" || word == "Sent" || word == "netem" || word == "tbf") qdisc = word;
      if (qdisc == "netem" || (qdisc == "tbf" && (word == "rate" || before == "rate"))) words.push_back(word);
      before = word;
    }
  }
  return words;
}

void read_netem(const YAML::Node& list, MapDirection& way) {
  std::vector<std::string> words = netem_words(list);
  words.resize(words.size() + 3);
  const auto is_figure = [&](std::size_t i) { return words[i].find_first_of(".0123456789") == 0; };
  for (std::size_t i = 0; !words[i].empty(); ++i) {
    // tc accepts any prefix of a keyword, but "l" means limit and "r" means reorder.
    const auto names = [&](const std::string& option, std::size_t shortest) {
      return words[i].size() >= shortest && option.starts_with(words[i]);
    };
    if (names("delay", 1) || names("latency", 2)) way.delay = seconds(words[++i]);
    if (names("rate", 2)) way.rate = tc_bits_per_second(words[++i]);
    if (!names("loss", 2) && !names("drop", 2)) continue;
    i += words[i + 1] == "random" ? 2U : 1U;
    const bool plain = is_figure(i) && !(is_figure(i + 1) && std::stod(words[i + 1]) > 0);
    way.loss = plain ? std::optional(std::stod(words[i]) / 100) : std::nullopt;
  }
}

void read_keys(const Fields& keys, bool with_netem, MapDirection& way) {
  for (const auto& [key, value] : keys) {
    if (key == "rate") way.rate = bits_per_second(value.Scalar());
    if (key == "delay") way.delay = seconds(value.Scalar());
    if (key == "loss") way.loss = value.IsScalar() ? fraction(value.Scalar()) : std::nullopt;
    if (key == "netem" && with_netem) read_netem(value, way);
    if (key == "trace" && !keys.contains("rate")) way.rate = 0;
  }
}

// Each level overrides the earlier ones, and only the last netem list counts. For a LAN leg, the first level
// gives member-to-member values, which are split between the two legs.
MapDirection way_through(MapDirection way, const std::vector<Fields>& levels, bool is_leg) {
  for (auto level = levels.begin(); level != levels.end(); ++level) {
    read_keys(
        *level,
        std::none_of(level + 1, levels.end(), [](const Fields& later) { return later.contains("netem"); }),
        way);
    if (!is_leg || level != levels.begin()) continue;
    way.delay /= 2;
    if (way.loss) way.loss = 1 - std::sqrt(1 - *way.loss);
  }
  return way;
}

Fields members_of(const YAML::Node& list) {
  Fields members = fields_of(list);
  if (list.IsScalar()) members.emplace(without_whitespace(list.Scalar()), YAML::Node());
  for (const auto& item : list) {
    if (list.IsSequence() && item.IsScalar())
      members.emplace(without_whitespace(item.Scalar()), YAML::Node());
  }
  return members;
}

}  // namespace

std::vector<MapDirection> read_yaml(const std::string& text) {
  Fields file;
  for (const YAML::Node& document : YAML::LoadAll(text)) gather(document, file);
  std::vector<MapDirection> ways;
  for (const auto& [name, link] : fields_under(file, "links")) {
    const Fields keys = fields_of(link);
    const std::string first = without_whitespace(keys.at("between")[0].Scalar());
    const std::string second = without_whitespace(keys.at("between")[1].Scalar());
    ways.push_back(way_through({name, first, second}, {keys, fields_under(keys, "forward")}, false));
    ways.push_back(way_through({name, second, first}, {keys, fields_under(keys, "reverse")}, false));
  }
  for (const auto& [name, lan] : fields_under(file, "lans")) {
    const Fields keys = fields_of(lan);
    for (const auto& [member, said] : members_of(keys.at("members"))) {
      const Fields own = fields_of(said);
      for (const std::string leg : {"up", "down"}) {
        ways.push_back(
            way_through(leg == "up" ? MapDirection{name, member, name} : MapDirection{name, name, member},
                        {keys, fields_under(keys, leg), own, fields_under(own, leg)}, true));
      }
    }
  }
  return ways;
}

}  // namespace linksmith::linkmap
