// Streams of probes so far apart that none waits for another, and the delays that they show. Latency and
// jitter are both judged by these.
#pragma once

#include "tools/verify/subject.h"

namespace linksmith::verify {

// It allows for any jitter that the subject's last sample showed.
double lone_interval(const Subject& subject);
// Of which about `wanted` should arrive, if the budget allows.
StreamPlan lone_probes(const Subject& subject, double wanted);
// Makes it the subject's sample.
void take_sample(Subject& subject, const StreamResult& result);

// Whether the sample is spread far more widely than the topology says.
bool shows_stray_jitter(const Subject& subject);
// Whether it has probes that came sooner than the topology allows, which no busy machine explains.
bool shows_early_probes(const Subject& subject);

}  // namespace linksmith::verify
