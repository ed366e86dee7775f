// The model's side of bench/air.py.
#include <deque>

#include "bench/air_load.hpp"
#include "manager/lab/network/links.hpp"
#include "manager/points/values/wifi.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): only the benchmark calls it
int main(int /*count*/, char** words) {
  using namespace discobench;  // NOLINT(google-build-using-namespace)
  constexpr unsigned ethernet_header = 14;
  AirLoad load(words);
  const v1::Wifi wifi = load.standard == "a" ? v1::WIFI_A : load.standard == "n" ? v1::WIFI_N : v1::WIFI_AC;
  v1::Network network;
  network.set_hosts(load.stations);
  network.set_seed(load.seed);
  network.mutable_links()->set_bits_per_s(1e6 * usual_radio_rate(wifi));
  network.mutable_links()->set_multicast_bits_per_s(1e6 * usual_basic_rate);
  v1::Network::Radio& radio = *network.mutable_links()->mutable_radio();
  radio.set_standard(wifi);
  radio.set_access_point_queue(8192);
  radio.set_slowdown(1);

  const Clock::time_point zero(std::chrono::seconds(1));
  Clock::time_point now = zero;
  std::deque<std::pair<unsigned, unsigned>> arrivals;
  LinkModel links(
      network,
      [&](const Frame& frame, std::uint32_t host, auto /*due*/) { arrivals.emplace_back(frame.from, host); },
      [](const Frame& /*frame*/, bool /*carried*/) {});
  load.send = [&](unsigned from, unsigned to) {
    links.send({from, load.multicast ? std::nullopt : std::optional(to), now,
                std::string(load.payload + AirLoad::headers + ethernet_header, 'x')});
  };
  load.begin();
  Clock::time_point due = load.steady && load.multicast ? zero : Clock::time_point::max();
  const Clock::time_point end = zero + to_duration(load.steady ? AirLoad::steady_s : 1000);
  while ((now = std::min(due, links.next_event())) <= end) {
    links.advance(now);
    for (; !arrivals.empty(); arrivals.pop_front()) {
      load.arrived(arrivals.front().first, arrivals.front().second, Seconds(now - zero).count());
    }
    if (now == due) {
      load.send_multicasts();
      due += to_duration(load.multicast_period_s());
    }
  }
  load.print();
}
