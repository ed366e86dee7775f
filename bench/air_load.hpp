// The load that bench/air.py puts on the model of the air and on ns-3 alike.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

/// Arguments: STANDARD STATIONS PAYLOAD unicast|multicast burst|steady SEED. A frame goes from a station
/// through the access point, to each of the others in turn or to all.
class AirLoad {
 public:
  static constexpr unsigned headers = 28;  // Of IP and UDP
  static constexpr double steady_s = 1.25;
  static constexpr double warm_s = 0.25;

  explicit AirLoad(char** words)
      : standard(words[1]),
        stations(std::stoi(words[2])),
        payload(std::stoi(words[3])),
        multicast(words[4][0] == 'm'),
        steady(words[5][0] == 's'),
        seed(std::stoi(words[6])) {}

  /// A burst is a socket's buffer from each station. A steady load keeps so many under way from each.
  void begin() {
    for (unsigned round = 0; round < (steady ? (multicast ? 4 : 64) : (multicast ? 16 : 128)); ++round) {
      for (unsigned from = 0; from < stations; ++from) {
        send_next(from, round);
      }
    }
  }

  /// A multicast frame may be lost, so a steady load of those goes on by the clock, at twice the basic rate.
  [[nodiscard]] double multicast_period_s() const { return stations * 8.0 * (payload + headers) / 12e6; }
  void send_multicasts() {
    for (unsigned from = 0; from < stations; ++from) {
      send_next(from, 0);
    }
  }

  void arrived(unsigned from, unsigned to, double at_s) {
    last_s_ = at_s;
    counted_ += at_s > warm_s && at_s <= steady_s ? 1 : 0;
    if (steady && !multicast) {
      send_next(from, (to + stations - from) % stations);
    }
  }

  /// Frames a second after the warm-up, or the seconds that the burst took.
  void print() const {
    std::printf("%g\n", steady ? counted_ / (steady_s - warm_s) / (multicast ? stations - 1 : 1) : last_s_);
  }

  std::string standard;
  unsigned stations;
  unsigned payload;
  bool multicast;
  bool steady;
  unsigned seed;
  std::function<void(unsigned from, unsigned to)> send;

 private:
  void send_next(unsigned from, unsigned round) {
    send(from, (from + 1 + (round % (stations - 1))) % stations);
  }

  double last_s_ = 0;
  double counted_ = 0;
};
