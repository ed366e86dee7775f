<?xml version="1.0" encoding="UTF-8"?>
<!-- `qos: default` for Cyclone DDS: whatever the library does when it is told nothing. -->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain id="any"/>
</CycloneDDS>
