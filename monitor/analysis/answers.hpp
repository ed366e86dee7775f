// What a campaign's results say to the questions that users ask of them.
#pragma once

#include <string>
#include <vector>

#include "common/schema/keys.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// A table for people to read, which the terminal and the report both show. All of it is plain text.
struct Answer {
  std::string title;
  std::string note;  // How to read the table; may have several lines
  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
};

/// Those that the campaign has figures for, from each run's last attempt. It need not have ended.
std::vector<Answer> answers(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

}  // namespace discobench
