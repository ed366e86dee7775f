<?xml version="1.0" encoding="UTF-8"?>
<!-- `qos: default` for Fast DDS: whatever the library does when it is told nothing. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="participant" is_default_profile="true">
      <rtps/>
    </participant>
  </profiles>
</dds>
