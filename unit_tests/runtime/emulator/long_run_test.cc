// What keeps a run of months from growing, wrapping or filling its log.
#include <gtest/gtest.h>

#include "runtime/control/change_history.h"
#include "runtime/emulator/flap_damper.h"
#include "runtime/emulator/loss_tally.h"

namespace linksmith {
namespace {

TEST(FlapDamper, GivesALineAMinuteWhileAPortFlapsAndEndsWithTheLastState) {
  FlapDamper damper;
  std::vector<std::string> news;
  for (int second = 0; second < 600; ++second) {
    const Time now(std::chrono::seconds{second});
    if (second < 150 || second == 500) damper.tell(std::to_string(second), now, news);
    damper.tick(now, news);
    if (second == 500) {
      EXPECT_EQ(news.back(), "500");
    }
  }
  EXPECT_EQ(news, (std::vector<std::string>{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
                                            "59 (the last of 50 changes in a minute)",
                                            "119 (the last of 60 changes in a minute)",
                                            "149 (the last of 30 changes in a minute)", "500"}));
}

TEST(LossTally, GoesOnWhenACounterWrapsOrIsReset) {
  LossTally tally({.missed = 100, .rx_errors = 7});
  tally.note({.missed = 0xffff'ffff, .rx_errors = 9, .tx_errors = 1});
  tally.note({.missed = 5, .rx_errors = 3, .tx_errors = 1, .no_buffer = 4});
  EXPECT_EQ(tally.total().missed, std::uint64_t{0xffff'ffff} - 100 + 5);
  EXPECT_EQ(tally.total().rx_errors, 2U + 3);
  EXPECT_EQ(tally.total().tx_errors, 1U);
  EXPECT_EQ(tally.total().no_buffer, 4U);
}

TEST(LossTally, IsNotMovedByAReadingThatFailed) {
  LossTally tally({.missed = 100});
  tally.note({.missed = 110});
  tally.note({});
  EXPECT_EQ(tally.total().missed, 10U);
  tally.note({.missed = 111});
  EXPECT_EQ(tally.total().missed, 11U);
}

TEST(ChangeHistory, CountsAllAndKeepsTheFirstThousand) {
  ChangeHistory history;
  for (std::uint32_t direction = 0; direction < 1500; ++direction)
    history.note({Time{}, direction, "rewind"});
  EXPECT_EQ(history.count(), 1500U);
  ASSERT_EQ(history.first().size(), 1000U);
  EXPECT_EQ(history.first().back().direction, 999U);
}

TEST(ChangeHistory, KeepsFewerOfLongOnesAndLeavesNoGap) {
  ChangeHistory history;
  for (int i = 0; i < 6; ++i) history.note({Time{}, 0, std::string(3 * mebibyte, 'x')});
  history.note({Time{}, 0, "rewind"});
  EXPECT_EQ(history.count(), 7U);
  EXPECT_EQ(history.first().size(), 5U);
}

}  // namespace
}  // namespace linksmith
