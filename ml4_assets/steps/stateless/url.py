"""Web addresses."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from ml4_assets.steps.stateless.parser import Parser, remembered, schema_of

if TYPE_CHECKING:
    from tldextract import TLDExtract

_HAS_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?//", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|[0-9a-f:.]*:[0-9a-f:.]*")
_SHORTENERS = {
    *("adf.ly", "bit.do", "bit.ly", "buff.ly", "cutt.ly", "goo.gl", "is.gd", "lnkd.in", "ow.ly"),
    *("rb.gy", "rebrand.ly", "shorturl.at", "t.co", "t.ly", "tiny.cc", "tinyurl.com", "v.gd"),
}


class Url(NamedTuple):
    is_valid: bool = False
    scheme: str | None = None
    section: str | None = None
    path_depth: int | None = None
    query_count: int | None = None
    length: int | None = None
    has_login: bool | None = None
    subdomain: str | None = None
    domain: str | None = None
    tld: str | None = None
    is_ip: bool | None = None
    is_shortener: bool | None = None
    is_punycode: bool | None = None


@remembered
def read_url(value: str) -> Url:
    marked = _HAS_HOST.match(value)
    try:
        parts = urlsplit(value if marked else f"//{value}")
        site = _site(parts.hostname or "")
    except ValueError:
        return Url()
    has_login = "@" in parts.netloc
    # Without a scheme, only a public suffix tells a host from a word, and a login is an email.
    if site is None or not (marked or (site[2] and not has_login)):
        return Url()
    path = list(filter(None, parts.path.split("/")))
    n_queries = len(list(filter(None, parts.query.split("&"))))
    section = path[0].lower() if path else None
    return Url(
        True, parts.scheme or None, section, len(path), n_queries, len(value), has_login, *site
    )


@remembered
def _site(host: str) -> tuple[str | None, str, str | None, bool, bool, bool] | None:
    """Return the fields of a `Url` from ``subdomain`` on, or ``None`` for a malformed host."""
    host = (host if host.isascii() else host.encode("idna").decode()).removesuffix(".")
    if not _HOST.fullmatch(host):
        return None
    found = _extractor().extract_str(host)
    domain = f"{found.domain}.{found.suffix}" if found.domain and found.suffix else host
    subdomain = found.subdomain if found.suffix else None
    is_ip = ":" in host or bool(found.ipv4)
    flags = is_ip, domain in _SHORTENERS, "xn--" in host
    return subdomain or None, domain, found.suffix or None, *flags


@cache
def _extractor() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None)  # the bundled list: never a download


@dataclass(kw_only=True)
class UrlParser(Parser):
    """A URL's `_SUBDOMAIN`, `_DOMAIN`, `_TLD`, `_IS_SHORTENER`, `_PATH_DEPTH`, `_QUERY_COUNT`."""

    kind = "stateless.url"
    schema = schema_of(Url)
    read = staticmethod(read_url)
