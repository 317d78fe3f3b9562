// Drop-head: a full queue drops its oldest frame to admit a new one, so that the sender detects the loss one
// queueing delay sooner.
#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {
namespace {

struct DropHead final : pipeline::QueueDiscipline {
  explicit DropHead(const Aqm& /*aqm*/) noexcept {}

  bool drops_oldest() const noexcept override { return true; }
};

}  // namespace

const Registered<DisciplineKind> drop_head(50, {.name = "drop-head",
                                                .sample = "drop-head",
                                                .read = [](const ParameterList&, Aqm&) {},
                                                .write = [](const Aqm&) { return std::string(); },
                                                .make = pipeline::make_discipline<DropHead>,
                                                .drops_queued = true});

}  // namespace linksmith::effects
