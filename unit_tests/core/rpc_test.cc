#include "core/rpc/protocol.h"

#include <nlohmann/json.hpp>

#include "support/refusal.h"

namespace linksmith {
namespace {

class Rpc : public testing::Test {
 protected:
  std::string text_for(const std::string& message) { return answer_rpc(message, methods_, caller_); }
  Json answer(const std::string& message) { return Json::parse(text_for(message)); }
  int code_for(const std::string& message) { return answer(message).at("error").at("code"); }
  int calls() const { return calls_; }

 private:
  int calls_ = 0;
  Caller caller_;
  RpcMethods methods_{
      {"echo",
       {{"text"}, [this](const Json& params, Caller&) { return ++calls_, params.value("text", Json()); }}},
      {"wrong", {{}, [](const Json&, Caller&) -> Json { throw InputError({"net.yaml:3"}, "no \xff"); }}},
      {"full", {{}, [](const Json&, Caller&) -> Json { throw RunError("no room"); }}}};
};

TEST_F(Rpc, AnswersRequestsAndBatchesButNotNotifications) {
  EXPECT_EQ(text_for(R"({"jsonrpc": "2.0", "id": "x", "method": "echo", "params": {"text": "a\nb"}})"),
            "{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"result\":\"a\\nb\"}\n");
  EXPECT_EQ(text_for(R"({"jsonrpc": "2.0", "method": "echo"})"), "");
  EXPECT_EQ(text_for(R"([{"jsonrpc": "2.0", "method": "nothing"}])"), "");
  EXPECT_EQ(text_for(" \r\n"), "");
  const Json batch = answer(
      R"([{"jsonrpc": "2.0", "id": 1, "method": "echo", "params": []}, {"jsonrpc": "2.0", "method": "echo"}, 7])");
  ASSERT_EQ(batch.size(), 2U);
  EXPECT_EQ(batch[0].at("id"), 1);
  EXPECT_EQ(batch[1].at("error").at("code"), -32600);
  EXPECT_EQ(calls(), 4);
}

TEST_F(Rpc, GivesTheSpecificationsCodes) {
  const std::string head = R"({"jsonrpc": "2.0", "id": 1, "method": )";
  for (const std::string& rubbish :
       {std::string("{"), std::string("\xff\xfe"), std::string(100'000, '[') + std::string(100'000, ']')})
    EXPECT_EQ(code_for(rubbish), -32700);
  for (const char* const invalid :
       {"[]", "3", R"({"id": 1, "method": "echo"})", R"({"jsonrpc": "2.0", "id": [], "method": "echo"})"})
    EXPECT_EQ(code_for(invalid), -32600) << invalid;
  EXPECT_EQ(code_for(head + R"("eho"})"), -32601);
  EXPECT_EQ(code_for(head + R"("echo", "params": {"txt": 1}})"), -32602);
  EXPECT_EQ(code_for(head + R"("echo", "params": [1]})"), -32602);
  EXPECT_EQ(code_for(head + R"("full"})"), -32000);
  EXPECT_EQ(answer(head + R"("wrong"})").at("error").at("message"), "net.yaml:3: no \ufffd");
  EXPECT_EQ(calls(), 0);
}

}  // namespace
}  // namespace linksmith
