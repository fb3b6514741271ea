"""URLs, e-mail addresses, IP addresses and UUIDs, as far as pydantic's parsers take them."""

import re
from collections.abc import Callable

from maskwright._types import ranges
from maskwright._types.keywords import CANONICAL, LATER, Core, Schema, demand, string

_HEX = "[0-9A-Fa-f]"
_GROUP = f"{_HEX}{{1,4}}"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"


def _groups(least: int, most: int) -> str:
    pattern = f"(?:{_GROUP}(?::{_GROUP}){{{max(least - 1, 0)},{most - 1}}})" if most else ""
    return pattern + "?" if most and not least else pattern


_IPV6 = ranges.either([_groups(8, 8), *(f"{_groups(n, n)}::{_groups(0, 7 - n)}" for n in range(8))])
_ANY_IPV6 = f"(?:{_IPV6}|::ffff:{_IPV4})"
# Eight groups in lower case without leading zeros, or an IPv4 address; and a prefix.
_CANONICAL_IP = r"(?:(?:(?:0|[1-9a-f][0-9a-f]*)(?::|(?=/|$))){8}|[0-9.]+)(?:/\d+)?"

# The URL Standard reads a host that ends in a number as an IPv4 address, and decodes labels that begin with `xn--`.
_LABEL = "(?![Xx][Nn]--)[A-Za-z0-9_-]+"
_HOST = rf"(?:(?:{_LABEL}\.)*(?=[A-Za-z]){_LABEL}|{_IPV4}|\[{_IPV6}\])"
_USER = f"(?:[A-Za-z0-9._~!$&*+-]|%{_HEX}{_HEX})+"
_AUTHORITY = rf"(?:(?:{_USER}|(?:{_USER})?:{_USER})@)?{_HOST}(?::{ranges.decimals(0, 65535)})?"
_CHARACTER = f"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]|%{_HEX}{_HEX})"
_SPECIAL_SCHEMES = "(?:https?|wss?|ftp|file):"


def of_url(core: Core, config: Core) -> Schema:
    # Queries often hold these as they are, which only the strict parser minds.
    character = _CHARACTER if core.get("strict", config.get("strict")) else rf"(?:{_CHARACTER}|[\[\]|])"
    rest = rf"{_CHARACTER}*(?:\?{character}*)?(?:#{character}*)?"
    schemes = core.get("allowed_schemes")
    scheme = ranges.either(map(re.escape, schemes)) if schemes else "[a-z][a-z0-9+.-]*"
    is_single = core["type"] == "url"
    # A comma before the path would begin another host.
    hosts = _AUTHORITY if is_single else f"{_AUTHORITY}(?:,{_AUTHORITY})*"
    branches = [f"(?!file:){scheme}://{hosts}(?:(?=[/?#]){rest})?"]
    if is_single and not any(core.get(name) for name in ("host_required", "default_host", "default_port")):
        branches += [f"(?=file:){scheme}:///{rest}", f"(?!{_SPECIAL_SCHEMES}){scheme}:(?:///|(?=[^/])){rest}"]
    first = "https" if not schemes or "https" in schemes else schemes[0]
    example = "file:///tmp/a" if first == "file" else f"{first}://example.org/a"
    # A segment does not begin with a dot, and a bare `/` may give way to a default.
    segment = "[A-Za-z0-9_-][A-Za-z0-9._-]*"
    path = f"/(?:{segment}/)*(?:{segment})?" if not core.get("default_path") else f"(?:/{segment})+"
    canonical = rf"[^:]+://(?:[a-z][a-z0-9-]*(?:\.[a-z][a-z0-9-]*)*)?{path}(?:\?[A-Za-z0-9._=&-]+)?"
    length = {"maxLength": core["max_length"]} if core.get("max_length") is not None else {}
    schema = string(ranges.either(branches), example, canonical=canonical, **length)
    for step in core.get(LATER, []):
        # The bound is on the URL once it has its `/` and its escapes, and an address its longest form.
        demand(schema, {"maxLength": max(step["max_length"] - 1, 0), "pattern": r"^(?![^/]*//[^/?#]*\[)[^']*$"})
    return schema


def of_uuid(core: Core) -> Schema:
    schema: Schema = {"type": "string", "format": "uuid", CANONICAL: {"pattern": "^[^A-F]*$"}}
    if core.get("version") is not None:
        schema["pattern"] = f"^.{{14}}{core['version']}.{{4}}[89ABab]"
    return schema


def _mailbox() -> str:
    """What the email-validator package takes: no quotes, no address literal, and a public domain with a dot."""
    atom = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
    label = "(?![^.][^.]--)[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
    reserved = "(?i:arpa|invalid|local|localhost|onion|test)(?![A-Za-z])"
    return rf"(?=[^@]{{1,64}}@){atom}(?:\.{atom})*@(?:{label}\.)+(?!{reserved})[A-Za-z]{{2,63}}"


def _ipv4_networks() -> str:
    """An address whose bits past the prefix are zero."""

    def network(prefix: int) -> str:
        def octet(bits: int) -> str:
            return _OCTET if bits >= 8 else ranges.either(map(str, range(0, 256, 256 >> max(bits, 0))))

        return r"\.".join(octet(prefix - start) for start in range(0, 32, 8)) + f"/{prefix}"

    return ranges.either([_IPV4, *map(network, range(33))])


def _ipv6_networks() -> str:
    """Groups within the prefix, perhaps one that it ends in, and `::` for the zeros."""

    def network(prefix: int) -> str:
        whole, bits = divmod(prefix, 16)
        if not bits:
            return f"{_groups(0, whole)}::/{prefix}"
        free, last_bits = divmod(bits - 1, 4)
        digits = "".join(f"{digit:x}{digit:X}" for digit in range(0, 16, 8 >> last_bits))
        split = f"(?:{_GROUP}:){{{whole}}}{_HEX}{{0,{free}}}[{digits}]{'0' * (3 - free)}"
        return f"(?:{_groups(0, whole)}|{split})::/{prefix}"

    return ranges.either([f"{_IPV6}(?:/128)?", *map(network, range(113))])


def _ip(pattern: str, example: str) -> Schema:
    return string(pattern, example, canonical=_CANONICAL_IP if "/" not in example else "(?=.*/)" + _CANONICAL_IP)


_NAME = r"[A-Za-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u012f\u0131-\u017e.'-]+"
_IPV4_INTERFACE = f"{_IPV4}(?:/{ranges.decimals(0, 32)})?"
_IPV6_INTERFACE = f"{_ANY_IPV6}(?:/{ranges.decimals(0, 128)})?"

BY_FORMAT: dict[str, Callable[[], Schema]] = {
    "email": lambda: string(_mailbox(), "ada@example.org", canonical="[^A-Z]*", maxLength=254),
    "name-email": lambda: string(
        rf'{_mailbox()}|(?:{_NAME}(?: {_NAME})*|"{_NAME}(?:,? {_NAME})*") <{_mailbox()}>',
        "Ada <ada@example.org>",
        canonical="[^A-Z<]*",
        maxLength=254,
    ),
    "ipv6": lambda: {"type": "string", "format": "ipv6", CANONICAL: {"pattern": f"^{_CANONICAL_IP}$"}},
    "ipvanyaddress": lambda: _ip(f"{_IPV4}|{_ANY_IPV6}", "192.0.2.1"),
    "ipv4interface": lambda: _ip(_IPV4_INTERFACE, "192.0.2.1/24"),
    "ipv6interface": lambda: _ip(_IPV6_INTERFACE, "2001:db8::1/64"),
    "ipvanyinterface": lambda: _ip(f"{_IPV4_INTERFACE}|{_IPV6_INTERFACE}", "192.0.2.1/24"),
    "ipv4network": lambda: _ip(_ipv4_networks(), "192.0.2.0/24"),
    "ipv6network": lambda: string(_ipv6_networks(), "2001:db8::/32", canonical=r"(?:[1-9a-f][0-9a-f]*:)+:/\d+"),
    "ipvanynetwork": lambda: _ip(f"{_ipv4_networks()}|{_ipv6_networks()}", "192.0.2.0/24"),
}
"""The types whose validators are pydantic's own code, by the format that pydantic gives them."""
