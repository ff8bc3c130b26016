import json

from ml4_assets.columns import Columns
from ml4_assets.steps.stateless.address import AddressParser
from ml4_assets.steps.stateless.creditcard import CreditCardParser
from ml4_assets.steps.stateless.device_info import DeviceInfoParser
from ml4_assets.steps.stateless.email import EmailParser
from ml4_assets.steps.stateless.iban import IbanParser
from ml4_assets.steps.stateless.ip import IpParser
from ml4_assets.steps.stateless.match import Match
from ml4_assets.steps.stateless.names import NamesParser
from ml4_assets.steps.stateless.phone import PhoneParser
from ml4_assets.steps.stateless.time import Calendar
from ml4_assets.steps.stateless.url import UrlParser
from ml4_assets.steps.stateless.useragent import UserAgentParser
from ml4_assets.steps.stateless.vat import VatParser
from ml4_assets.steps.stateless.zip import ZipParser
from tests.steps.examples import TABLE, Example, strings

IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/17.1 Mobile/15E148 Safari/604.1"
)
FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:121.0) Gecko/20100101 Firefox/121.0"

VALID = {
    AddressParser: ("1600 Pennsylvania Ave NW, Washington, DC 20500", "PO Box 12, Austin, TX"),
    CreditCardParser: ("4111 1111 1111 1111", "378282246310005", "5555555555554444"),
    DeviceInfoParser: (json.dumps({"ua": IPHONE, "ip": "8.8.8.8"}), '{"os": "Linux", "tz": "UTC"}'),
    EmailParser: ("info@example.com", "a1+b@gmail.com"),
    IbanParser: ("GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"),
    IpParser: ("10.0.0.1", "8.8.8.8", "2001:db8::1"),
    NamesParser: ("Mary Smith", "Doe, John"),
    PhoneParser: ("(201) 555-0123", "+44 7400 123456"),
    UrlParser: ("https://www.example.co.uk/a?b=1", "http://bit.ly/x"),
    UserAgentParser: (IPHONE, FIREFOX, "curl/8.4.0"),
    VatParser: ("DE136695976", "FR40303265045"),
    ZipParser: ("2134", "90210-1234"),
}

EXAMPLES = [
    *(
        Example(parser(column="cell"), Columns({"cell": strings(*values, "?")}))
        for parser, values in VALID.items()
    ),
    Example(Calendar(column="when", country="US"), TABLE),
    Example(
        Match(
            equal={"same": ("city", "size")},
            mentioned={"in": ("size", "city")},
            distances={"km": ("price", "weight", "weight", "price")},
        ),
        TABLE,
    ),
]
