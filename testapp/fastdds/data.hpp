// A topology's data on Fast DDS, as the bytes of a sample of the topic's own type.
#pragma once

#include "testapp/exchange/sample.hpp"
#include "testapp/fastdds/entities.hpp"
#include "testapp/fastdds/ros_types.hpp"

namespace discobench::fastdds {

class DataSender final : public exchange::SampleWriter {
 public:
  explicit DataSender(dds::DataWriter& writer) : writer_(writer) {}

  bool write(const exchange::Sample& sample) override {
    RosSample whole{exchange::serialized(sample)};
    return ok(writer_.write(&whole, dds::HANDLE_NIL));
  }

 private:
  dds::DataWriter& writer_;
};

class DataListener final : public Matches {
 public:
  DataListener(Tracker& tracker, int endpoint, exchange::SampleHandler& handler)
      : Matches(tracker, endpoint), handler_(handler) {}

  void on_data_available(dds::DataReader* reader) override {
    RosSample whole;
    for (dds::SampleInfo info; ok(reader->take_next_sample(&whole, &info));) {
      if (const auto sample = exchange::sample_in(whole.bytes); sample && info.valid_data) {
        handler_.deliver(*sample, false);
      }
    }
  }

 private:
  exchange::SampleHandler& handler_;
};

}  // namespace discobench::fastdds
