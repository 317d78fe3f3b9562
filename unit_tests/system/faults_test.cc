// The fault campaign: each fault is really built, and must be found and placed with nothing else blamed. The
// tenth, a unit that the first reader misreads, needs a wrong reader, and so is among the unit tests.
#include <boost/algorithm/string/replace.hpp>

#include "system/checks.h"
#include "system/hosts.h"
#include "system/late_machine.h"

namespace linksmith {
namespace {

constexpr const char* sound_network = R"(
links:
  l1: {between: [hub, a], rate: 20Mbit, delay: 4ms, loss: 4%, queue: 40}
  l2: {between: [hub, b], rate: 21Mbit, queue: 40, forward: {delay: 2ms}, reverse: {delay: 6ms}}
  l3: {between: [hub, c], queue: 40, forward: {rate: 50Mbit}, reverse: {rate: 22Mbit}}
  l4: {between: [hub, d], rate: 23Mbit, queue: 40, forward: {loss: 3%}}
  l5: {between: [hub, e], rate: 24Mbit, queue: 40, reverse: {state: up}}
  l6: {between: [f, g], rate: 25Mbit, queue: 40}
  l7: {between: [h, i], rate: 25Mbit, queue: 40}
  #extra
lans:
  lan: {rate: 26Mbit, delay: 2ms, queue: 40, members: {hub: {}, j: {}, k: {}, m: {}}}
)";

struct Fault {
  const char* name;
  std::vector<std::pair<const char*, const char*>> edits;
  Names failures;
};

std::vector<Fault> faults() {
  return {{"a link left unshaped",
           {{", rate: 20Mbit, delay: 4ms, loss: 4%", ""}},
           {"l1 hub->a bandwidth", "l1 hub->a latency", "l1 hub->a loss", "l1 a->hub bandwidth",
            "l1 a->hub latency", "l1 a->hub loss"}},
          {"swapped delays",
           {{"forward: {delay: 2ms}, reverse: {delay: 6ms}", "forward: {delay: 6ms}, reverse: {delay: 2ms}"}},
           {"l2 hub->b latency", "l2 b->hub latency"}},
          {"2% too little bandwidth", {{"50Mbit", "49Mbit"}}, {"l3 hub->c bandwidth"}},
          {"doubled loss", {{"loss: 3%", "loss: 6%"}}, {"l4 hub->d loss"}},
          {"a dead direction", {{"state: up", "state: down"}}, {"l5 e->hub connectivity"}},
          {"crossed cables",
           {{"[f, g]", "[f, i]"}, {"[h, i]", "[h, g]"}},
           {"l6 f->g connectivity", "l6 g->f connectivity", "l7 h->i connectivity", "l7 i->h connectivity",
            "l6 f->i isolation", "l6 g->h isolation", "l7 h->g isolation", "l7 i->f isolation"}},
          {"an extra link",
           {{"#extra", "more: {between: [b, c], cost: 99}"}},
           {"b->c isolation", "c->b isolation"}},
          {"one bad member of a LAN",
           {{"k: {}", "k: {down: {rate: 25Mbit, delay: 1.5ms}}"}},
           {"lan lan->k bandwidth", "lan lan->k latency"}}};
}

std::string spoiled(std::string text, const Fault& fault) {
  for (const auto& [right, wrong] : fault.edits) boost::replace_first(text, right, wrong);
  return text;
}

class Faults : public Isolated {
 protected:
  Json verify_built(const std::string& expected, const std::string& actual, const Words& options,
                    int status) {
    return verification_of(
        Words{files_.write("right.yaml", expected), "--actual", files_.write("wrong.yaml", actual)} + options,
        status);
  }

 private:
  Scratch files_;
};

TEST_F(Faults, EachIsFoundAndPlacedInProcess) {
  SKIP_IF_CPUS_ARE_STOLEN();
  for (const Fault& fault : faults())
    EXPECT_EQ(checks_that("fail", verify_built(sound_network, spoiled(sound_network, fault), {}, 1)),
              fault.failures)
        << fault.name;
}

TEST_F(Faults, AllAreFoundAndPlacedAtOnceInALab) {
  const Json sound = verify_built(sound_network, sound_network, {"--lab"}, 0);
  EXPECT_EQ(sound["mode"], "lab");
  EXPECT_EQ(checks_that("skipped", sound), Names{});
  EXPECT_EQ(check_named("a->m routing", sound)["verdict"], "pass");

  std::string actual = sound_network;
  // The crossed cables also give these a route to each other.
  Names failures{"f->i isolation", "g->h isolation", "h->g isolation", "i->f isolation"};
  for (const Fault& fault : faults()) {
    actual = spoiled(actual, fault);
    failures.insert(fault.failures.begin(), fault.failures.end());
  }
  EXPECT_EQ(checks_that("fail", verify_built(sound_network, actual, {"--lab"}, 1)), failures);
}

TEST_F(Faults, AMissingRouteIsFoundAtItsRouter) {
  const std::string links =
      "links: {l1: {between: [a, r]}, l2: {between: [r, s]}, l3: {between: [s, b], loss: 20%}}\n";
  const std::string routes =
      "routing: manual\nnodes: {a: {routes: [{to: default, via: r}]}, b: {routes: [{to: default, via: s}]}, "
      "s: {routes: [{to: l1, via: r}]}}";
  const Json result = verify_built(links, links + routes, {"--lab", "--tests", "routing,isolation"}, 1);
  EXPECT_EQ(checks_that("fail", result),
            (Names{"a->b routing", "a->s routing", "r->b routing", "r->s routing"}));
  EXPECT_EQ(check_named("a->b routing", result)["reason"], "'r' has no route to l3");
}

}  // namespace
}  // namespace linksmith
