set(vendor "Fast DDS")
set(qos_roots dds profiles) # The root elements of its QoS files
