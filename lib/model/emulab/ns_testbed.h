// Implements Emulab's tb-* commands.
#pragma once

#include "model/emulab/ns_model.h"

namespace linksmith::inline emulab {

// Throws an InputError without a source location.
void run_testbed_command(NsModel& model, const std::string& command, NsWords arguments, const Place& place);

// The most recently created link between two nodes. Throws an InputError, without a location, if none exists.
NsObject& ns_link_between(NsModel& model, const std::string& from, const std::string& to);

}  // namespace linksmith::inline emulab
