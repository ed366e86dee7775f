// ns-3's side of bench/air.py, which builds it. ns-3 is under the GPL, so nothing that is installed links it.
#include <ns3/core-module.h>
#include <ns3/mobility-module.h>
#include <ns3/network-module.h>
#include <ns3/wifi-module.h>

#include <map>

#include "air_load.hpp"

namespace {

AirLoad* load;
std::map<ns3::Address, unsigned> places;
constexpr double associated_s = 5;

bool receive(ns3::Ptr<ns3::NetDevice> device, ns3::Ptr<const ns3::Packet>, uint16_t,
             const ns3::Address& sender) {
  const unsigned from = places.at(sender);
  if (const unsigned to = places.at(device->GetAddress()); from != to) {
    load->arrived(from, to, ns3::Simulator::Now().GetSeconds() - associated_s);
  }
  return true;
}

void send_multicasts() {
  load->send_multicasts();
  ns3::Simulator::Schedule(ns3::Seconds(load->multicast_period_s()), send_multicasts);
}

ns3::Ptr<ns3::WifiMac> mac_of(ns3::Ptr<ns3::NetDevice> device) {
  return ns3::DynamicCast<ns3::WifiNetDevice>(device)->GetMac();
}

void limit_queue(ns3::Ptr<ns3::NetDevice> device, const char* size) {
  const auto mac = mac_of(device);
  const auto queue = mac->GetTxopQueue(mac->GetQosSupported() ? ns3::AC_BE : ns3::AC_BE_NQOS);
  queue->SetMaxSize(ns3::QueueSize(size));
}

}  // namespace

int main(int, char** words) {
  using namespace ns3;
  AirLoad given(words);
  load = &given;
  RngSeedManager::SetRun(load->seed);
  Config::SetDefault("ns3::WifiMacQueue::MaxDelay", TimeValue(Seconds(1000)));
  NodeContainer stations(load->stations);
  NodeContainer access_point(1);
  MobilityHelper().Install(
      NodeContainer(stations, access_point));  // All in one place, so none is heard better

  const bool is_a = load->standard == "a";
  const bool is_n = load->standard == "n";
  WifiHelper wifi;
  wifi.SetStandard(is_a ? WIFI_STANDARD_80211a : is_n ? WIFI_STANDARD_80211n : WIFI_STANDARD_80211ac);
  wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "DataMode",
                               StringValue(is_a   ? "OfdmRate54Mbps"
                                           : is_n ? "HtMcs7"
                                                  : "VhtMcs9"),
                               "ControlMode", StringValue("OfdmRate24Mbps"), "NonUnicastMode",
                               StringValue("OfdmRate6Mbps"));
  wifi.ConfigHtOptions("ShortGuardIntervalSupported", BooleanValue(true));
  YansWifiPhyHelper phy;
  phy.SetChannel(YansWifiChannelHelper::Default().Create());
  phy.Set("ChannelSettings", StringValue(is_a || is_n ? "{36, 20, BAND_5GHZ, 0}" : "{42, 80, BAND_5GHZ, 0}"));
  WifiMacHelper mac;
  mac.SetType("ns3::ApWifiMac", "Ssid", SsidValue(Ssid("lab")), "QosSupported", BooleanValue(!is_a));
  const NetDeviceContainer hub = wifi.Install(phy, mac, access_point);
  limit_queue(hub.Get(0), "8192p");
  hub.Get(0)->SetReceiveCallback(NetDevice::ReceiveCallback([](auto, auto, auto, auto&) { return true; }));
  NetDeviceContainer devices;
  for (unsigned place = 0; place < load->stations; ++place) {
    // One after another, or some never associate.
    mac.SetType("ns3::StaWifiMac", "Ssid", SsidValue(Ssid("lab")), "QosSupported", BooleanValue(!is_a),
                "MaxMissedBeacons", UintegerValue(100000), "WaitBeaconTimeout",
                TimeValue(MilliSeconds(120 + (20 * place))));
    devices.Add(wifi.Install(phy, mac, stations.Get(place)));
    limit_queue(devices.Get(place), "1000p");
    devices.Get(place)->SetReceiveCallback(MakeCallback(receive));
    places[devices.Get(place)->GetAddress()] = place;
  }
  const auto send = [&](unsigned from, const Address& to) {
    devices.Get(from)->Send(Create<Packet>(load->payload + AirLoad::headers), to, 0x0800);
  };
  load->send = [&](unsigned from, unsigned to) {
    send(from, load->multicast ? devices.Get(from)->GetBroadcast() : devices.Get(to)->GetAddress());
  };
  // Aggregation needs an agreement on each hop, which the first frames make.
  places[hub.Get(0)->GetAddress()] = load->stations;
  for (unsigned place = 0; place < load->stations; ++place) {
    Simulator::Schedule(Seconds(2 + (0.05 * place)), [&, place] {
      for (int frame = 0; frame < 4; ++frame) {
        send(place, devices.Get(place)->GetAddress());
      }
    });
  }
  Simulator::Schedule(Seconds(associated_s), [] { load->begin(); });
  if (load->steady && load->multicast) {
    Simulator::Schedule(Seconds(associated_s), send_multicasts);
  }
  Simulator::Stop(Seconds(associated_s + (load->steady ? AirLoad::steady_s : 20)));
  Simulator::Run();
  load->print();
  std::fflush(stdout);
  std::_Exit(0);
}
