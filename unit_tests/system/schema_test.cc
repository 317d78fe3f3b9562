// Holds share/topology.schema.json against the reader, with an independent validator.
#include <nlohmann/json.hpp>
#include <regex>

#include "model/yaml_format/writers.h"
#include "support/topologies.h"
#include "system/program.h"

namespace linksmith {
namespace {

class Schema : public testing::Test {
 protected:
  static constexpr const char* path = LINKSMITH_SOURCE "/share/topology.schema.json";

  // For each of the schema's kinds of map, a right topology with one of them at the pointer.
  static std::map<std::string, std::pair<const char*, const char*>> places() {
    return {
        {"topology", {"", "{}"}},
        {"link", {"/links/wan", R"({"between": ["a", "b"]})"}},
        {"trunk", {"/trunks/eth1", "{}"}},
        {"trunk_way", {"/trunks/eth1/in", "{}"}},
        {"workers", {"/links/wan/worker", "{}"}},
        {"direction", {"/links/wan/forward", "{}"}},
        {"change", {"/events/0/set", R"({"mtu": 1400})"}},
        {"trace", {"/links/wan/trace", R"({"file": "trace"})"}},
        {"rule", {"/links/wan/flows/0", "{}"}},
        {"pattern", {"/links/wan/patterns/0", R"({"at": 3})"}},
        {"action", {"/links/wan/reverse/patterns/0/actions/any", R"({"state": "up"})"}},
        {"lan", {"/lans/lan", R"({"members": ["b", "c"]})"}},
        {"member", {"/lans/lan/members/1/c", "{}"}},
        {"event", {"/events/0", R"({"at": "1s", "link": "wan", "state": "up"})"}},
        {"traffic_event", {"/events/1", R"({"at": "1s", "traffic": "hum", "state": "on"})"}},
        {"pace", {"/events/1/set", "{}"}},
        {"source", {"/traffic/hum", R"({"from": "a", "to": "b", "interval": "1s"})"}},
        {"node", {"/nodes/a", "{}"}},
        {"route", {"/nodes/a/routes/0", R"({"to": "c", "via": "b"})"}},
        {"readiness", {"/nodes/a/ready", R"({"port": 1})"}},
        {"machine", {"/nodes/a/vm", R"({"kernel": "vmlinuz"})"}},
    };
  }

  static Json with(const std::string& kind, const std::string& key, const Json& value) {
    Json topology = Json::parse(R"({
      "links": {"wan": {"between": ["a", "b"], "reverse": {"patterns": [{"effect": "trigger", "at": 1}]}}},
      "lans": {"lan": {"members": ["b", {"c": {}}]}},
      "traffic": {"hum": {"from": "a", "to": "b", "interval": "1s"}},
      "events": [{"at": "1s", "link": "wan"}, {"at": "1s", "traffic": "hum", "state": "on"}]})");
    topology["events"][0]["set"]["mtu"] = 1400;
    if (kind.starts_with("trunk"))
      topology["links"]["box"] = Json::parse(R"({"between": ["c", "d"], "ports": {"d": "eth1"}})");
    const auto [pointer, own] = places().at(kind);
    Json& map = topology[Json::json_pointer(pointer)];
    if (kind != "topology") map = Json::parse(own);
    map[key] = value;
    return topology;
  }

  // With those that it takes over from other kinds.
  Json properties_of(const std::string& kind) const {
    Json all = Json::object();
    for (Json each = kinds.at(kind);; each = kinds.at(each["$ref"].get<std::string>().substr(8))) {
      all.update(each["properties"]);
      if (!each.contains("$ref")) return all;
    }
  }

  std::string reader_says(const Json& topology) const {
    files.write("trace", "1\n");
    return refusal([&] { read_topology(files.write("net.yaml", topology.dump())); });
  }

  // The numbers of those that the schema refuses.
  std::set<std::size_t> refused_among(const std::vector<Json>& topologies) const {
    Words command{"/usr/bin/jsonschema", "--output", "pretty", path};
    for (std::size_t i = 0; i < topologies.size(); ++i)
      command = command + Words{"--instance", files.write(std::to_string(i), topologies[i].dump())};
    const std::string passes = outcome_of(command).output;
    std::set<std::size_t> refused;
    for (std::size_t i = 0; i < topologies.size(); ++i) {
      if (!contains(passes, "[SUCCESS]===(" + files.path(std::to_string(i)) + ')')) refused.insert(i);
    }
    return refused;
  }

  void expect_all_pass(const std::vector<Json>& topologies) const {
    for (const std::size_t i : refused_among(topologies))
      ADD_FAILURE() << "the schema refuses " << topologies[i];
  }

  Json kinds = Json::parse(content_of(path))["$defs"];
  Scratch files;
};

// Any key that the reader knows is a string in its source.
std::set<std::string> words_of_the_reader() {
  std::string source = content_of(LINKSMITH_SOURCE "/lib/link/pattern/recipe.h");
  for (const std::string folder : {"/lib/model/topology", "/lib/model/yaml_format", "/lib/link/effects"}) {
    for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE + folder))
      source += content_of(file.path());
  }
  const std::regex word("\"([a-z][a-z0-9_]*)\"");
  return {std::sregex_token_iterator(source.begin(), source.end(), word, 1), {}};
}

TEST_F(Schema, TheShippedFileIsWhatTheEffectsDescribe) {
  EXPECT_EQ(Json::parse(output_of(linksmith({"topology", "schema"}))),
            Json::parse(content_of(LINKSMITH_SOURCE "/share/topology.schema.json")));
}

TEST_F(Schema, HasExactlyTheKeysThatTheReaderKnowsInEachPlace) {
  const std::set<std::string> words = words_of_the_reader();
  for (const auto& [kind, definition] : kinds.items()) {
    const bool is_closed = definition.value("additionalProperties", Json()) == false ||
                           definition.value("unevaluatedProperties", Json()) == false;
    ASSERT_EQ(is_closed, places().contains(kind)) << kind;
    if (!is_closed) continue;
    const Json properties = properties_of(kind);
    for (const auto& [key, unused] : properties.items())
      EXPECT_TRUE(words.contains(key)) << kind << ": " << key;
    for (const std::string& word : words) {
      // That key makes it the other kind of event.
      if (kind == "event" && word == "traffic") continue;
      const std::string told = reader_says(with(kind, word, nullptr));
      const bool is_unknown = contains(told, "unknown key '" + word + "'") ||
                              contains(told, "go under 'set'") || contains(told, "goes one level up");
      EXPECT_NE(is_unknown, properties.contains(word)) << kind << ": " << word << ": " << told;
    }
  }
}

TEST_F(Schema, ItsExamplesAndChoicesAreTakenByBoth) {
  std::vector<Json> topologies;
  for (const auto& [kind, place] : places()) {
    const Json properties = properties_of(kind);
    for (const auto& [key, property] : properties.items()) {
      for (const Json& example : property.value("examples", Json::array())) {
        Json topology = with(kind, key, example);
        // Alone, some keys lack another, but the value must not be at fault.
        const std::string told = reader_says(topology);
        EXPECT_TRUE(told == "(accepted)" || contains(told, "give it a rate of its own") ||
                    contains(told, "is for the whole direction") || contains(told, "a LAN has one worker"))
            << topology << told;
        topologies.push_back(std::move(topology));
      }
      if (!property.contains("enum") || key == "version") continue;
      // The reader lists its choices.
      std::string choices;
      for (const Json& choice : property["enum"])
        choices += (choices.empty() ? "" : ", ") + choice.get<std::string>();
      Json topology = with(kind, key, "?");
      if (key == "direction") topology[Json::json_pointer(place.first)]["state"] = "up";
      const std::string told = reader_says(topology);
      EXPECT_TRUE(told.ends_with("is not one of: " + choices)) << kind << ": " << told;
    }
  }
  EXPECT_GT(topologies.size(), 200U);
  expect_all_pass(topologies);
}

TEST_F(Schema, TakesEveryShippedTopologyAndWhatTheWriterMakesOfIt) {
  std::vector<Json> topologies;
  Words names{"configs/box/box.yaml", "configs/shadow/office.yaml", "unit_tests/formats/1/topology.yaml",
              "unit_tests/formats/1/results/recording/topology.yaml"};
  for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE "/configs")) {
    if (!file.is_directory()) names.push_back("configs" / file.path().filename());
  }
  for (const std::string& name : names) {
    const std::string given = LINKSMITH_SOURCE "/" + name;
    for (const std::string& file :
         {given, files.write("written.yaml", topology_as_yaml(read_topology(given)))})
      topologies.push_back(Json::parse(output_of({"/usr/bin/yq", ".", file})));
  }
  expect_all_pass(topologies);
}

TEST_F(Schema, RefusesWhatTheReaderDoes) {
  std::vector<Json> wrong{with("topology", "version", 2),
                          with("link", "rate", 100),
                          with("link", "delay", 20),
                          with("link", "between", {"a", "b", "c"}),
                          with("link", "cost", 0),
                          with("link", "state", "sideways"),
                          with("link", "worker", 65),
                          with("link", "delay", {"1ms"}),
                          with("machine", "cpus", 256),
                          with("readiness", "port", 65536),
                          with("node", "gro", "perhaps"),
                          with("pattern", "max_flows", 0),
                          {{"links", {{"wan", {{"delay", "1ms"}}}}}}};
  for (const auto& [kind, place] : places()) wrong.push_back(with(kind, "dealy", "1ms"));
  for (const Json& topology : wrong) EXPECT_NE(reader_says(topology), "(accepted)") << topology;
  const std::set<std::size_t> refused = refused_among(wrong);
  for (std::size_t i = 0; i < wrong.size(); ++i) EXPECT_TRUE(refused.contains(i)) << wrong[i];
}

}  // namespace
}  // namespace linksmith
