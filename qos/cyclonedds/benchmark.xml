<?xml version="1.0" encoding="UTF-8"?>
<!-- `qos: benchmark` for Cyclone DDS: as like ../fastdds/benchmark.xml as the library allows.
     discobench adds the interface, the participant id and the ports. -->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain id="any">
    <General>
      <!-- Multicast for participant announcements only, as in Fast DDS. -->
      <AllowMulticast>spdp</AllowMulticast>
      <MaxMessageSize>65500B</MaxMessageSize>
    </General>
    <Discovery>
      <LeaseDuration>200s</LeaseDuration>
      <SPDPInterval>5s</SPDPInterval>
    </Discovery>
    <Internal>
      <SocketReceiveBufferSize max="5048576B"/>
    </Internal>
  </Domain>
</CycloneDDS>
