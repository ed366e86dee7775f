// From a point's keys to the model of its hosts' cores, and the slowdown that lets this machine keep up with
// it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include "common/modelled_time.hpp"
#include "proto/model.pb.h"
#include "proto/results.pb.h"

namespace discobench {

/// The factor at which the modelled cores, all busy at once, take the whole machine.
double slowdown_at_full_load(const v1::Settings& settings, const v1::Host& machine);

/// The factor for the next attempt at a modelled point. `earlier` has the point's attempts so far.
double choose_slowdown(const v1::Settings& settings, const v1::Host& machine,
                       std::span<const v1::Run> earlier);

/// At any larger one, a thread's share of a core would be less than the kernel can give.
double largest_slowdown(const v1::Settings& settings);

/// `settings` are those of one run, with its factor. Nothing is modelled unless they ask for it.
v1::LabModel model_of(const v1::Settings& settings);

/// Of the quotas. Within one period, a host is as fast as this machine.
ModelledTime model_period(const v1::Settings& settings);

}  // namespace discobench
