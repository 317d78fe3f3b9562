// Reading outlines, and planning their trials.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/bench/dry_run.h"
#include "tools/bench/outline_reader.h"
#include "tools/bench/trial_scheduler.h"

namespace linksmith::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* some_prober = "probers: [{tool: ping, with: {target: x}}]\n";

Outline outline_of(const std::string& text, const std::vector<std::string>& settings = {}) {
  return read_outline(Scratch().write("o.yaml", text), settings);
}

std::vector<std::string> planned_cases(const Outline& outline) {
  std::vector<std::string> cases;
  for (const PlannedTrial& trial : plan_trials(outline))
    cases.push_back(
        fmt::format("{} {} {}", trial.repeat, inputs_text(trial.configuration->swept), trial.task->name));
  return cases;
}

TEST(Outline, SweepsEveryCombinationWithInterleavedRepeats) {
  const std::string text = std::string("sweep: {cores: [1, 2], size: [64, imix]}\nrepeat: 2\n") + some_prober;
  EXPECT_EQ(planned_cases(outline_of(text)),
            (std::vector<std::string>{"1 cores=1 size=64 main", "1 cores=1 size=imix main",
                                      "1 cores=2 size=64 main", "1 cores=2 size=imix main",
                                      "2 cores=1 size=64 main", "2 cores=1 size=imix main",
                                      "2 cores=2 size=64 main", "2 cores=2 size=imix main"}));
  EXPECT_EQ(planned_cases(outline_of(text, {"cores=['0,1']", "size=128, 256"})).at(1),
            "1 cores=0,1 size=256 main");
}

TEST(Outline, SaysWhenAListIsSetOnAnInputThatIsNotSwept) {
  const std::string text = std::string("inputs: {memory: 1, cpus: '0,1'}\n") + some_prober;
  EXPECT_TRUE(contains(outline_of(text, {"memory=1,2"}).notes.at(0), "'memory' is not swept"));
  EXPECT_TRUE(outline_of(text, {"memory=2", "cpus=2,3"}).notes.empty());
}

TEST(Outline, LeavesAProgramsOwnPercentFieldsAlone) {
  const std::string text = "inputs: {x: 5}\nsetup: [[curl, -w, '%{time_total} 9%{x}']]\n";
  EXPECT_EQ(outline_of(text + some_prober).setup.at(0).command.back(), "%{time_total} 9%5");
}

TEST(Outline, KnowsHowLongItTakes) {
  const Outline outline = outline_of(R"(
repeat: 3
interval: 10s
sketches:
  pair:
    probers:
      - {tool: ping, with: {target: x, count: 20, interval: 1s}}
      - {tool: iperf3, with: {target: x, duration: 30s}}
tasks:
  - {name: both, use: pair}
  - {name: each, use: pair, order: sequence}
)");
  // 3 x (30 + 50) + 5 x 10
  EXPECT_TRUE(contains(plan_as_text(outline), "2 x 3 repeats = 6 trials: about 4 min 50 s"));
  EXPECT_TRUE(contains(plan_as_text(outline), "ping, then iperf3"));
}

TEST(Outline, SketchesTakeInputsAndComeFromFilesOfTheirOwnFolder) {
  const Scratch scratch;
  scratch.write("parts/inner.yaml",
                "inputs: {word: }\nsetup: [[echo, '{word}', '{here}']]\nteardown: [[inner]]");
  scratch.write("parts/outer.yaml", R"(
inputs: {a: 1, b: 2}
use: [{sketch: inner.yaml, with: {word: "{a}+{b}"}}]
teardown: [[outer]]
)");
  const Outline outline = read_outline(
      scratch.write(
          "o.yaml",
          std::string("inputs: {x: 5}\nuse: [{sketch: parts/outer.yaml, with: {b: {x}}}]\n") + some_prober),
      {"x=7"});
  EXPECT_EQ(outline.setup.at(0).command, (CommandWords{"echo", "1+7", scratch.path("parts")}));
  EXPECT_EQ(outline.teardown.at(0).command, CommandWords{"outer"});
  EXPECT_EQ(outline.teardown.at(1).command, CommandWords{"inner"});
  EXPECT_EQ(outline.files.size(), 3);
}

TEST(Outline, AnInputIsOneArgumentWhateverItHolds) {
  const std::string value = "a b; $(c) 'd' {x} {run}";
  const Outline outline = outline_of(std::string(R"(
inputs: {x: }
setup:
  - run: echo --is={x} '{{x}}' ${x}
  - [sh, -c, 'echo "$1" ${HOME}', sh, "{x}"]
)") + some_prober,
                                     {"x=" + value});
  EXPECT_EQ(outline.setup.at(0).command, (CommandWords{"echo", "--is=" + value, "{x}", "${x}"}));
  EXPECT_EQ(outline.setup.at(1).command.back(), value);
}

TEST(Outline, AGroupGivesEachMemberTheStepsAndTools) {
  const Outline outline = outline_of(R"(
agents: {here: , a: {via: ssh a}, b: {via: 'ssh {node}'}}
groups: {far: [a, b]}
setup: [{run: [true], on: far}]
probers: [{tool: ping, on: [here, b], with: {target: x}}]
)");
  ASSERT_EQ(outline.setup.size(), 2);
  EXPECT_EQ(outline.setup[0].agent + 10 * outline.setup[1].agent, 21);
  EXPECT_EQ(outline.configurations.at(0).tasks.at(0).tools.at(1).agent, 2);
  EXPECT_EQ(outline.agents.at(2).commands.at(0).at(1), "b");
}

TEST(Outline, AWrongOneIsRefusedWithItsPlace) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"repeats: 3", "'repeat'"},
           {"version: 2", "version"},
           {"repeat: 0", "from 1 to 100000"},
           {"interval: 5", "has no unit"},
           {"start: tomorrow", "tomorrow"},
           {"start: 2031-02-30 10:00", "is not a time to start"},
           {"inputs: {a: }", "--set a=VALUE"},
           {"inputs: {a: [1, 2]}", "put them under 'sweep'"},
           {"inputs: {run: 1}", "choose another name"},
           {"sweep: {a: '1,2'}", "[brackets]"},
           {"sweep: {a: 1,2}", "[brackets]"},
           {"sweep: {a: [1, 1]}", "there twice"},
           {"setup: [[echo, '{a}']]\nsweep: {a: [1, 2]}", "'a' is swept"},
           {"setup: [[echo, '{a}']]", "there is no input 'a'"},
           {"setup: [make, install]", "a step is a list of arguments"},
           {"setup: [{run: 'a | b'}]", "no shell reads this command"},
           {"setup: [[bash, -ec, 'echo {a}']]\ninputs: {a: 1}", "a shell would read {a}"},
           {"setup: [[sudo, /bin/sh, -c, --, 'echo {a}']]\ninputs: {a: 1}", "a shell would read {a}"},
           {"setup: [[ssh, host, echo, '{a}']]\ninputs: {a: 1}", "ssh hands it to one"},
           {"agents: {a: {via: 'ssh b ip netns exec {c}'}}\ninputs: {c: 'x; y'}", "must be a plain word"},
           {"agents: {a: {via: ssh b, agent: '{c}'}}\ninputs: {c: 'x; y'}", "must be a plain word"},
           {"use: [{sketch: s, on: '{a}'}]\nsketches: {s: {}}\nsweep: {a: [local]}", "'a' is swept"},
           {"setup: [{run: a, on: locale}]", "the nearest is 'local'"},
           {"teardown: [{start: a}]", "cannot start a service"},
           {"use: nothing.yaml", "there is no sketch 'nothing.yaml'"},
           {"sketches: {a: {use: a}}\nuse: a", "in a circle"},
           {"use: a\nsketches: {a: {inputs: {b: }}}", "needs the input 'b'"},
           {"use: [{sketch: a, with: {c: 1}}]\nsketches: {a: {inputs: {b: 1}}}", "it has b"},
           {"sketches: {a: {version: 2}}\nuse: a", "needs a newer one"},
           {"tools: nowhere", "is not a folder"},
           {"listeners: [cpu]", "there is no listener 'cpu'"},
           {"listeners: [iperf3]", "belongs under 'probers'"},
           {"listeners: [host, host]", "give each a 'name'"},
           {"listeners: [interface]", "needs the input 'name'"},
           {"listeners: [{tool: host, with: {interval: 1ms}}]", "from 10ms"},
           {"listeners: [{tool: process, with: {service: switch}}]",
            "no step starts a service named 'switch'"},
           {"tasks: [{probers: [{tool: tester, with: {port: [a, b], size: '{s}'}}]}]\nsweep: {s: [64, 20]}",
            "20"},
           {"tasks: [{probers: [{tool: tester, with: {port: a, replay: none.pcap}}]}]", "none.pcap"},
           {"links: {}", "this is a topology"}}) {
    const std::string message = refusal([&, &wrong = text] { outline_of(wrong + '\n' + some_prober); });
    EXPECT_TRUE(contains(message, "o.yaml:1:")) << text;
    EXPECT_TRUE(contains(message, cause)) << text;
  }
  EXPECT_TRUE(contains(refusal([] { outline_of("listeners: [host]"); }), "there is nothing to do"));
  EXPECT_TRUE(
      contains(refusal([] { outline_of(some_prober, {"size=64"}); }), "--set: there is no input 'size'"));
}

// The items are `form` with 0, 1 and so on in place of {0}, and the next number in place of {1}.
std::string numbered_items(std::string_view form, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(form), i, i + 1) + ", ";
  return text;
}

TEST(Outline, OneThatExpandsTooFarIsRefused) {
  const std::string hundred = '[' + numbered_items("{0}", 100) + ']';
  const std::string sweep = fmt::format("sweep: {{a: {0}, b: {0}}}\n", hundred);
  const std::string agents = "agents: {" + numbered_items("a{0}: {{}}", 1000) + "}\ngroups: {all: [" +
                             numbered_items("a{0}", 1000) + "]}\n";
  const std::string tenfold = numbered_items(
      "s{0}: {{inputs: {{a: 12345678}}, use: [{{sketch: s{1}, with: {{a: "
      "'{{a}}{{a}}{{a}}{{a}}{{a}}{{a}}{{a}}{{a}}{{a}}{{a}}'}}}}]}}",
      12);
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"inputs: {" + numbered_items("a{0}: 1", 201) + "}", "over 200 names"},
           {"inputs: {a: " + std::string(70'000, 'x') + "}", "over 64 KiB"},
           {"agents: {" + numbered_items("a{0}: {{}}", 1001) + "}", "at most 1000"},
           {fmt::format("sweep: {{a: {0}, b: {0}, c: [1, 2]}}", hundred), "over 10000 combinations"},
           {sweep + "configure: [" + numbered_items("[x]", 200) + "]", "sweep fewer values"},
           {"use: s0\nsketches: {" + tenfold + "s12: {inputs: {a: 1}}}", "the outline comes to over"},
           {agents + "setup: [{on: all, run: [" + std::string(100'000, 'x') + "]}]",
            "the outline comes to over"},
           {"repeat: 100000\nsweep: {a: [1, 2]}", "over 100000 trials"},
           {agents + "repeat: 2000\nlisteners: [{tool: host, on: all}]", "over 1000000 runs of tools"},
           {"repeat: 10000\ninterval: 720h", "over ten years"}})
    EXPECT_TRUE(contains(refusal([&, &large = text] { plan_trials(outline_of(large + '\n' + some_prober)); }),
                         cause));
}

TEST(Outline, ItsSketchesCountTowardsItsSize) {
  const Scratch scratch;
  for (const char* const name : {"a.yaml", "b.yaml"})
    scratch.write(name, "version: 1\n#" + std::string(600'000, 'x'));
  const std::string path = scratch.write("o.yaml", std::string("use: [a.yaml, b.yaml]\n") + some_prober);
  EXPECT_TRUE(contains(refusal([&] { read_outline(path, {}); }),
                       "b.yaml: the outline and its sketches come to over"));
}

TEST(Outline, AGroupHasEachMemberOnce) {
  const Outline outline = outline_of("groups: {g0: [local], " + numbered_items("g{1}: [g{0}, g{0}]", 60) +
                                     "}\nsetup: [{run: a, on: g60}]\n" + some_prober);
  EXPECT_EQ(outline.setup.size(), 1);
}

TEST(Outline, StartsAtATimeOrAfterOne) {
  const std::chrono::system_clock::time_point now(1'900'000'000s);  // 2030-03-17 17:46:40 UTC
  EXPECT_EQ(parse_start("10min", now), now + 10min);
  EXPECT_EQ(parse_start("2030-03-17T18:46:40Z", now), now + 1h);
  EXPECT_EQ(parse_start("2030-03-17 18:47 +01:00", now), now + 20s);
  for (const char* const time : {"00:00", "23:59"}) {
    EXPECT_GE(parse_start(time, now), now);
    EXPECT_LE(parse_start(time, now), now + 25h);
  }
}

}  // namespace
}  // namespace linksmith::bench
