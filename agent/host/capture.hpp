// A packet capture of one host, for the length of one run.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

struct pcap;
struct pcap_dumper;

namespace discobench {

class Capture {
 public:
  /// Keeps the UDP packets to DDS's ports, and perhaps all TCP but SSH's, that have this address or a
  /// loopback or multicast one.
  Capture(const std::string& address, bool with_tcp, std::filesystem::path file);

  /// Ends it, and gives the file piece by piece.
  void deliver(const std::function<void(std::string)>& take);

 private:
  void keep(const std::stop_token& stop);

  std::filesystem::path file_;
  std::unique_ptr<pcap, void (*)(pcap*)> source_;
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> sink_;
  bool full_ = false;
  std::jthread thread_;
};

}  // namespace discobench
