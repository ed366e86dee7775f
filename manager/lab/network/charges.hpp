// The lab's side of senders that wait: what its links hold of each socket's datagrams.
#pragma once

#include <map>
#include <set>

#include "manager/lab/network/frame.hpp"
#include "proto/lab_page.hpp"

namespace discobench {

/// The taps charge their sends for as long as this lasts.
class Charges {
 public:
  explicit Charges(lab::Page& page);
  Charges(const Charges&) = delete;
  Charges& operator=(const Charges&) = delete;
  ~Charges();

  /// Fills in its port.
  void take(Frame& frame);
  /// It has left its sender's queue.
  void release(const Frame& frame, bool carried);
  /// All frames that were sent so far have been taken. Says whether a sender has been woken since the last
  /// look.
  bool note_look();

 private:
  lab::Page& page_;
  /// By host and IP's id, while further fragments are to come. Those have no port.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint16_t> fragmented_;
  std::set<lab::Account*> accounts_;
  std::set<std::uint32_t> senders_;
  bool has_woken_ = false;
};

}  // namespace discobench
