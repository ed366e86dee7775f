// From capture files to frames.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/schema/notice.hpp"
#include "monitor/captures/frames/frame.hpp"

namespace discobench::captures {

/// Gives the frames of all files in the order of their times, and then what was wrong with the files. Throws
/// bad input for one that is no capture. `-` is standard input.
Notices read_frames(const std::vector<std::string>& files, const std::function<void(const Frame&)>& take);

}  // namespace discobench::captures
