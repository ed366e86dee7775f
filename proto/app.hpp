// The fixed names of --app.
#pragma once

#include <array>

namespace discobench {

/// The program that an agent starts for each participant of an app, and the tap that this gives the app.
inline constexpr const char* app_supervisor_program = "discobench-app";
inline constexpr const char* app_tap_library = "discobench-app-tap.so";

/// What an app is told: as {name} in its command, and as DISCOBENCH_NAME in its environment.
inline constexpr std::array app_placeholders{"domain",    "index", "role",         "topic", "address",
                                             "interface", "peers", "participants", "robot"};

}  // namespace discobench
