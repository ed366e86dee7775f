"""QoS files as users write them, from their parts."""


def fastdds_profile(rtps="", before="", outside=""):
    return f"""<dds>{outside}<profiles>{before}
<participant profile_name="mine" is_default_profile="true"><rtps>
{rtps}
</rtps></participant></profiles></dds>"""


def cyclone_config(sections):
    return f"<CycloneDDS>\n<Domain>\n{sections}\n</Domain></CycloneDDS>"


def tag(path, *content):
    """tag("a/b", 1) is <a><b>1</b></a>."""
    text = "".join(map(str, content))
    for name in reversed(path.split("/")):
        text = f"<{name}>{text}</{name.split()[0]}>"
    return text


def locator(address, port=None):
    family = "udpv6" if ":" in address else "udpv4"
    return tag(f"locator/{family}", tag("address", address), tag("port", port) if port else "")


def with_transport(settings, rtps="", kind="UDPv4", more=""):
    """A Fast DDS profile whose only transport has these settings."""
    descriptor = tag("transport_id", "own") + tag("type", kind) + settings
    return fastdds_profile(
        tag("userTransports/transport_id", "own") + tag("useBuiltinTransports", "false") + rtps,
        before=tag("transport_descriptors/transport_descriptor", descriptor) + more,
    )


def servers(protocol, *addresses, port=11811):
    """The part of <discovery_config> that makes a client or a server, in the form of Fast DDS 2."""
    listed = [
        tag(
            f'RemoteServer prefix="44.53.0{number}.5f.45.50.52.4f.53.49.4d.41"/metatrafficUnicastLocatorList',
            locator(address, port),
        )
        for number, address in enumerate(addresses)
    ]
    return tag("discoveryProtocol", protocol) + (tag("discoveryServersList", *listed) if listed else "")


def interface(attributes):
    return tag("Interfaces", f"<NetworkInterface {attributes}/>")


def peers(*addresses):
    return tag("Peers", *(f'<Peer Address="{address}"/>' for address in addresses))
