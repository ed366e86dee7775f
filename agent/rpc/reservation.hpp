// Which manager an agent serves. proto/lab.proto has the rules.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "agent/host/host_lock.hpp"
#include "proto/lab.pb.h"

namespace grpc {
class ServerContext;
}

namespace discobench {

/// What the host is called, and where its DDS traffic goes.
struct HostSettings {
  std::string name;
  std::string interface;  // Its name or an address
};

class Reservation {
 public:
  /// `own` holds where a manager says nothing. Unless `required`, calls are served without a reservation.
  Reservation(HostSettings own, bool required) : own_(std::move(own)), required_(required) {}

  /// Reserves the host for the caller while `meanwhile` runs, and then ends the caller's other calls.
  /// Throws, naming the holder, if the host is taken.
  void keep(grpc::ServerContext& context, const v1::ReserveRequest& request,
            const std::function<void(const HostSettings&)>& meanwhile);

  /// Runs one call's body, or throws if its manager may not use the host.
  void admit(grpc::ServerContext& context, const std::function<void(const HostSettings&)>& body);

 private:
  struct Holder {
    std::string token;
    HostSettings host_settings;
    grpc::ServerContext* context;
    HostLock lock;
  };

  [[nodiscard]] HostSettings place(const grpc::ServerContext& context,
                                   const v1::ReserveRequest& request) const;
  HostSettings take(grpc::ServerContext& context, const v1::ReserveRequest& request);
  void release();

  HostSettings own_;
  bool required_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Holder> holder_;
  bool releasing_ = false;
  std::set<grpc::ServerContext*> calls_;
};

}  // namespace discobench
