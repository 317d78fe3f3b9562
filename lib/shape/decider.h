// Decides a packet's fate as it arrives, from the patterns that counted it and its class's random draws.
#pragma once

#include "shape/flow_class.h"
#include "shape/ledger.h"

namespace linksmith {

// Fills in the packet, whose position its class and patterns have just taken. False if it is lost; that is
// then counted. `refusal` is a reason to drop it whatever else is decided.
bool decide(Packet& packet, FlowClass& flow, std::optional<Drop> refusal, Ledger& ledger) noexcept;

// For a frame that takes no position. It gets the delay and the rate that the next one will, so that it holds
// nothing up.
void decide_exempt(Packet& packet, FlowClass& flow) noexcept;

// Flips the bits of a packet that decide() found corrupt.
void corrupt(Packet& packet, FlowClass& flow, Ledger& ledger) noexcept;

}  // namespace linksmith
