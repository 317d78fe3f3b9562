// Streams of isolated probes, spaced so widely that none queues behind another, and the delays that they
// measure. The latency and jitter checks both use these streams.
#pragma once

#include "tools/verify/subject.h"

namespace linksmith::verify {

// Seconds between isolated probes. Allows for any jitter seen in the path's last delay sample.
double lone_interval(const Subject& subject);
// Plans a stream of which about `wanted` probes should arrive, if the time budget allows.
StreamPlan lone_probes(const Subject& subject, double wanted);
// Stores the result's delays as the path's `sample`.
void take_sample(Subject& subject, const StreamResult& result);

// Whether the path's delay sample is spread far more widely than the topology says.
bool shows_stray_jitter(const Subject& subject);
// Whether any probe in the sample arrived sooner than the topology allows. A busy machine cannot cause that.
bool shows_early_probes(const Subject& subject);

}  // namespace linksmith::verify
