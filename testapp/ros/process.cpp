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

std::vector<std::string> parameters_of(const v1::Node& node, v1::RosDistro distro) {
  std::vector<std::string> names{"use_sim_time"};
  if (distro >= v1::ROS_DISTRO_JAZZY) {
    names.emplace_back("start_type_description_service");
  }
  for (std::uint32_t number = 0; number < node.declared_parameters(); ++number) {
    names.push_back("parameter_" + std::to_string(number));
  }
  return names;
}

}  // namespace

// A real process computes meanwhile, so it falls behind on a busy host. The sleep holds the pace on a slowed
// clock, where the same work takes less of the participant's time.
void Process::work() const {
  const std::chrono::nanoseconds interval(settings_.endpoint_interval_ns());
  const auto due = std::chrono::steady_clock::now() + interval;
  for (const auto until = thread_cpu_time() + interval; thread_cpu_time() < until;) {
  }
  std::this_thread::sleep_until(due);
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

void Process::build(const std::function<void(std::uint32_t)>& listed) {
  graph_ = {.gid_size = settings_.long_gids() ? 24U : 16U, .participant = layer_.gid()};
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
    for (int place = static_cast<int>(nodes[number].first_endpoint()); place < end;) {
      const int first = std::exchange(place, add_entity(place, end));
      if (const v1::Endpoint& made = participant_.endpoints(first);
          made.writer() && made.topic_name() == rtps::parameter_events_topic) {
        for (const std::string& parameter : parameters_of(nodes[number], settings_.distro())) {
          layer_.publish(first, {name, parameter});
        }
      }
    }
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
