set(vendor "Cyclone DDS")
set(qos_roots CycloneDDS) # The root elements of its QoS files
