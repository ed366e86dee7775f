#include "testapp/ros/process.hpp"

#include <chrono>
#include <ctime>
#include <ranges>
#include <thread>
#include <utility>

namespace discobench::ros {
namespace {

std::chrono::nanoseconds thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

// A real process computes meanwhile, so it falls behind on a busy host. The sleep holds the pace on a slowed
// clock, where the same work takes less of the participant's time.
void Process::work() {
  const std::chrono::nanoseconds interval(settings_.endpoint_interval_ns());
  due_ += interval;
  for (const auto until = thread_cpu_time() + interval; thread_cpu_time() < until;) {
  }
  std::this_thread::sleep_until(due_);
}

int Process::add_entity(int place, int end) {
  const auto is_half = [&](int at) { return at < end && is_of_service(participant_.endpoints(at)); };
  const int after = place + (is_half(place) && is_half(place + 1) ? 2 : 1);
  Graph::Node& node = graph_.nodes.back();
  for (int at = place; at < after; ++at) {
    work();
    graph_.append(layer_.create(at), participant_.endpoints(at).writer() ? node.writers : node.readers);
  }
  entities_.back().emplace_back(place, after);
  layer_.publish(graph_);
  return after;
}

// Each event goes out where rclpy's does. A node declares its own parameters once ROS 2 has given it all that
// it gets, the reader of events last.
void Process::add_entities(const v1::Node& node, int end) {
  int events = 0;  // Its writer, once it has one
  bool has_declared = false;
  const auto declare = [&](const std::string& parameter) {
    if (events != 0) {
      layer_.publish(events, {node.name(), parameter});
    }
  };
  for (int place = static_cast<int>(node.first_endpoint()); place < end;) {
    const v1::Endpoint& next = participant_.endpoints(place);
    if (next.topic_name().ends_with("/get_type_descriptionRequest")) {
      declare("start_type_description_service");
    }
    const int first = std::exchange(place, add_entity(place, end));
    const bool of_events = next.topic_name() == rtps::parameter_events_topic;
    if (of_events && next.writer()) {
      events = first;
      declare("use_sim_time");
    }
    if (!has_declared && (place == end || (of_events && !next.writer()))) {
      for (std::uint32_t number = 0; number < node.declared_parameters(); ++number) {
        declare("parameter_" + std::to_string(number));
      }
      has_declared = true;
    }
  }
}

void Process::build(const std::function<void(std::uint32_t)>& listed) {
  graph_ = {.gid_size = settings_.long_gids() ? 24U : 16U, .participant = layer_.gid()};
  due_ = std::chrono::steady_clock::now();
  layer_.create(graph_writer);
  layer_.create(graph_reader);
  const auto& nodes = participant_.nodes();
  for (int number = 0; number < nodes.size(); ++number) {
    const std::string& name = nodes[number].name();
    const std::size_t last = name.rfind('/');
    graph_.nodes.push_back({name.substr(0, std::max<std::size_t>(last, 1)), name.substr(last + 1)});
    entities_.emplace_back();
    layer_.create_node(number);
    layer_.publish(graph_);
    listed(number + 1);

    const int end = number + 1 < nodes.size() ? static_cast<int>(nodes[number + 1].first_endpoint())
                                              : participant_.endpoints_size();
    add_entities(nodes[number], end);
  }
}

void Process::withdraw() {
  for (; !graph_.nodes.empty(); entities_.pop_back()) {
    Graph::Node& node = graph_.nodes.back();
    for (const auto& [from, until] : std::views::reverse(entities_.back())) {
      for (int place = from; place < until; ++place) {
        std::vector<std::uint8_t>& ids = participant_.endpoints(place).writer() ? node.writers : node.readers;
        ids.resize(ids.size() - graph_.gid_size);
      }
      layer_.publish(graph_);
    }
    graph_.nodes.pop_back();
    layer_.publish(graph_);
  }
}

}  // namespace discobench::ros
