"""Keeps webhooks off the server's own network."""

import ipaddress
import socket

import httpx
from django.conf import settings

NAT64 = ipaddress.ip_network("64:ff9b::/96")


class RefusedAddress(ValueError):
    pass


def checked_address(url: str) -> str:
    """The IP address to connect to. Connecting to it, not to the name, leaves no room for a second DNS answer."""
    try:
        target = httpx.URL(url)
        if target.scheme not in ("http", "https") or not target.host or target.userinfo:
            raise RefusedAddress("must be an http or https URL, without a user name")
        answers = socket.getaddrinfo(target.raw_host.decode(), target.port or target.scheme, type=socket.SOCK_STREAM)
    except (httpx.InvalidURL, OSError, OverflowError, UnicodeError):
        raise RefusedAddress("names no host that can be found") from None
    addresses = [str(answer[4][0]) for answer in answers]
    if not all(map(is_allowed, addresses)):
        raise RefusedAddress("is on a private network; the server's MEMORYHUB_WEBHOOK_NETWORKS can allow that")
    return min(addresses, key=lambda address: ":" in address)


def is_allowed(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or inner or address
    allowed = (ipaddress.ip_network(network, strict=False) for network in settings.WEBHOOK_NETWORKS)
    return (address.is_global and not address.is_multicast) or any(address in network for network in allowed)
