<?xml version="1.0" encoding="UTF-8"?>
<!-- `qos: benchmark` for Fast DDS: settings that suit large systems. Copy it to make your own.
     discobench adds the interface, the participant id and the ports. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>udp</transport_id>
        <type>UDPv4</type>
        <!-- Room for a burst of announcements. The kernel caps it at net.core.rmem_max. -->
        <receiveBufferSize>5048576</receiveBufferSize>
      </transport_descriptor>
    </transport_descriptors>

    <participant profile_name="participant" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <builtin>
          <discovery_config>
            <!-- So long that an overloaded peer is not dropped and discovered again. -->
            <leaseDuration><sec>200</sec></leaseDuration>
            <leaseAnnouncement><sec>5</sec></leaseAnnouncement>
            <initialAnnouncements><count>5</count></initialAnnouncements>
          </discovery_config>
        </builtin>
        <propertiesPolicy>
          <properties>
            <!-- Fast DDS 3 announces type information unless it is told not to. -->
            <property>
              <name>fastdds.type_propagation</name>
              <value>disabled</value>
            </property>
            <!-- From 2.10.4 on, a handshake is given up after about 20 s unless this is raised. -->
            <property>
              <name>dds.sec.auth.builtin.PKI-DH.max_handshake_requests</name>
              <value>30</value>
            </property>
          </properties>
        </propertiesPolicy>
      </rtps>
    </participant>

    <data_writer profile_name="writer" is_default_profile="true">
      <qos>
        <reliability><kind>RELIABLE</kind></reliability>
        <durability><kind>VOLATILE</kind></durability>
      </qos>
    </data_writer>

    <data_reader profile_name="reader" is_default_profile="true">
      <qos>
        <reliability><kind>RELIABLE</kind></reliability>
        <durability><kind>VOLATILE</kind></durability>
      </qos>
    </data_reader>
  </profiles>
</dds>
