"""A parser for each column that has a domain role, and comparisons between what they find."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from ml4_assets.columns import Column, Columns, factorize
from ml4_assets.planning.draft import Draft
from ml4_assets.steps.stateless.account import AccountParser
from ml4_assets.steps.stateless.address import AddressParser
from ml4_assets.steps.stateless.creditcard import CreditCardParser
from ml4_assets.steps.stateless.device_info import DeviceInfoParser
from ml4_assets.steps.stateless.email import EmailParser
from ml4_assets.steps.stateless.iban import IbanParser
from ml4_assets.steps.stateless.ip import IpParser
from ml4_assets.steps.stateless.match import Match
from ml4_assets.steps.stateless.names import NamesParser
from ml4_assets.steps.stateless.parser import Parser
from ml4_assets.steps.stateless.phone import PhoneParser
from ml4_assets.steps.stateless.url import UrlParser
from ml4_assets.steps.stateless.useragent import UserAgentParser
from ml4_assets.steps.stateless.vat import VatParser
from ml4_assets.steps.stateless.zip import ZipParser

# Fields that say the same kind of thing. Two columns are matched on the first kind that they share.
_COMPARABLE = (
    ("ZIP5",),
    ("FULL",),
    ("DOMAIN",),
    ("NETWORK", "IP_NETWORK"),
    ("OS", "UA_OS"),
    ("BIN",),
    ("STATE", "IP_STATE"),
    ("COUNTRY", "COUNTRY_ISO", "IP_COUNTRY_ISO", "REGION"),
)
_COORDINATES = ("LATITUDE", "LONGITUDE", "IP_LATITUDE", "IP_LONGITUDE")
_MOST_COMPARISONS = 60


def plan_domains(draft: Draft) -> None:
    parsers = []
    for parser in _parsers(draft):
        parser = _trimmed(parser, draft.sample([parser.column]))
        if isinstance(parser, AccountParser):
            reason = f"Parse {parser.column!r}, then keep only a keyed hash of it."
            parser.renamed_ = draft.add(parser, reason)
        elif parser.outputs():
            parser.renamed_ = draft.add(parser, f"The parts of {parser.column!r} that vary.")
        parsers.append(parser)
    if (match := _comparisons(parsers, draft)).outputs():
        draft.add(match, "Columns that disagree about a place or a person are a sign of fraud.")


def _parsers(draft: Draft) -> Iterator[Parser]:
    data, domains = draft.cfg.data, draft.cfg.domains
    city, asn = domains.geoip_city_database, domains.geoip_asn_database
    roles: list[tuple[list[str], Callable[..., Parser]]] = [
        # These two come first, so that no other step reads an account number.
        (data.creditcard_domain, CreditCardParser),
        (data.iban_domain, IbanParser),
        (data.names_domain, NamesParser),
        (data.email_domain, EmailParser),
        (data.url_domain, UrlParser),
        (data.ip_domain, partial(IpParser, city_database=city, asn_database=asn)),
        (data.useragent_domain, UserAgentParser),
        (data.device_info_domain, partial(DeviceInfoParser, city_database=city, asn_database=asn)),
        (data.address_domain, AddressParser),
        (data.zip_domain, ZipParser),
        (data.phone_domain, partial(PhoneParser, region=domains.phone_region)),
        (data.vat_domain, VatParser),
    ]
    for names, parser in roles:
        yield from (parser(column=name) for name in draft.declared(names))


def _trimmed(parser: Parser, sample: Columns) -> Parser:
    """Omit the fields that are the same for all valid values of the sample."""
    trial = replace(parser)
    found = trial.fit_transform(sample)
    flags = Columns(found).numbers(parser.name_of("IS_VALID"))
    # What lacks its database stays, so that fitting enters it on the ledger.
    kept = {name for entry in trial.degradations_ for name in entry.columns}
    kept |= {name for name, column in found.items() if _varies(column[flags == 1])}
    if _varies(flags):
        kept.add(parser.name_of("IS_VALID"))
    return replace(parser, omit=tuple(f for f in parser.schema if parser.name_of(f) not in kept))


def _comparisons(parsers: list[Parser], draft: Draft) -> Match:
    match = Match()
    for left, right in combinations(parsers, 2):
        if left.column == right.column or len(match.outputs()) >= _MOST_COMPARISONS:
            continue
        stem = f"{left.column}_{right.column}"
        for fields in _COMPARABLE:
            if (a := _offered(left, fields, draft)) and (b := _offered(right, fields, draft)):
                match.equal[f"{stem}_MATCH"] = a[0], b[0]
                break
        if isinstance(left, NamesParser) and isinstance(right, EmailParser):
            a, b = _offered(left, ("FULL",), draft), _offered(right, ("PREFIX",), draft)
            if a and b:
                match.mentioned[f"{stem}_MATCH"] = a[0], b[0]
        a, b = _offered(left, _COORDINATES, draft), _offered(right, _COORDINATES, draft)
        if len(a) == len(b) == 2:
            match.distances[f"{stem}_DISTANCE_KM"] = a[0], a[1], b[0], b[1]
    return match


def _offered(parser: Parser, fields: tuple[str, ...], draft: Draft) -> list[str]:
    """Name those of the fields that the parser gives, and that are not inert."""
    names = [parser.renamed_[n] for n in map(parser.name_of, fields) if n in parser.renamed_]
    return [name for name, column in draft.sample(names).items() if _varies(column)]


def _varies(column: Column) -> bool:
    return bool(factorize(column).any())
