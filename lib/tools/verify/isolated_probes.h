// Streams of isolated probes, spaced so widely that none queues behind another, and the delays that they
// measure. The latency and jitter checks both use these streams.
#pragma once

#include "tools/verify/test_path.h"

namespace linksmith::verify {

// Seconds between isolated probes. Allows for any jitter seen in the path's last delay sample.
double isolated_interval(const TestPath& test_path);
// Plans a stream of which about `wanted` probes should arrive, if the time budget allows.
StreamPlan isolated_probes(const TestPath& test_path, double wanted);
// Stores the result's delays as the path's `sample`.
void take_sample(TestPath& test_path, const StreamResult& result);

// Whether the path's delay sample is spread far more widely than the topology says.
bool shows_stray_jitter(const TestPath& test_path);
// Whether any probe in the sample arrived sooner than the topology allows. A busy machine cannot cause that.
bool shows_early_probes(const TestPath& test_path);

}  // namespace linksmith::verify
