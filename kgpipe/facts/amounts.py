"""Amounts of money, as a number and an ISO 4217 currency. A hedged one or a range stays a string."""

import re
from decimal import Decimal

from kgpipe.facts.literals import DECIMAL, STRING, Literal, parse_number
from kgpipe.records import Span

# Between claim and fact the currency is part of the datatype, so that $5 and €5 are two values.
_MONEY = "money:"
_REACH = 60  # characters on each side of a mention

_SPELLINGS = {
    "USD": "$|US$|U.S.$|$US|dollar|US dollar|U.S. dollar|American dollar",
    "EUR": "€|euro",
    "GBP": "£|GB£|UK£|pound|pound sterling|pounds sterling|British pound",
    "JPY": "¥|JP¥|yen|Japanese yen",
    "CNY": "CN¥|RMB|yuan|renminbi|Chinese yuan",
    "INR": "₹|Indian rupee",
    "CAD": "C$|CA$|Can$|CDN$|CDN $|$C|$CDN|Canadian dollar",
    "AUD": "A$|AU$|AU $|$A|$AU|Australian dollar",
    "NZD": "NZ$|NZ $|$NZ|New Zealand dollar",
    "HKD": "HK$|HK $|$HK|Hong Kong dollar",
    "SGD": "S$|SG$|SG $|Singapore dollar",
    "TWD": "NT$|NT $|Taiwan dollar|New Taiwan dollar",
    "BRL": "R$|reais|Brazilian reais",
    "MXN": "MX$|Mex$|Mexican peso",
    "CHF": "SFr|Swiss franc",
    "KRW": "₩|Korean won|South Korean won",
    "RUB": "₽|rouble|ruble|Russian rouble|Russian ruble",
    "SEK": "SKr|Swedish krona|Swedish kronor|Swedish crown",
    "NOK": "NKr|Norwegian krone|Norwegian kroner|Norwegian crown",
    "DKK": "DKr|Danish krone|Danish kroner|Danish crown",
    "PLN": "zł|zloty|Polish zloty",
    "TRY": "₺|Turkish lira",
    "ILS": "₪|shekel|Israeli shekel",
    "NGN": "₦|naira",
    "ZAR": "rand|South African rand",
    "UAH": "₴|hryvnia",
    "PHP": "₱|Philippine peso",
    "THB": "฿|baht",
    "IDR": "Rp|rupiah",
    "MYR": "RM|ringgit",
    "AED": "UAE dirham",
    "SAR": "Saudi riyal",
    "": "Rs|Rs.|rupee|peso|franc|krone|kroner|kronor|dinar|dirham|riyal",  # each is several currencies
}
_CODES = {name.lower(): code for code, names in _SPELLINGS.items() for name in names.split("|")}
_ISO = "|".join(filter(None, _SPELLINGS))
_SIGN = "|".join(re.escape(name) for name in sorted(_CODES, key=len, reverse=True) if not name.isalpha())
_NAME = "|".join(re.escape(name) for name in sorted(_CODES, key=len, reverse=True))
_SCALES = {
    2: "hundred",
    3: "k|thousand",
    5: "lakh|lac",
    6: "m|mn|mm|mil|mio|mln|million",
    7: "cr|crore",
    9: "b|bn|bil|bln|mrd|billion|milliard",
    12: "t|tn|tln|trn|trillion",
    15: "quadrillion",
}
_POWERS = {word: power for power, words in _SCALES.items() for word in words.split("|")}
_INDIAN = {5, 7}
# Not "$5 M&A fee", nor "$5 T-shirt". Two may multiply: "2 lakh crore".
_SCALE = rf"(?:(?:hundred|thousand|lakh) )?(?!(?<!\d)t\b)(?a:{'|'.join(_POWERS)})(?!&)"
_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|forty|fifty"
_AMOUNT = re.compile(
    rf"(?<![\w.,$])(?P<before>(?-i:{_ISO}) ?[$€£¥]?|(?:{_SIGN}|(?-i:RMB|RM|Rs|Rp|SFr|[SND]Kr)))? ?"
    rf"(?P<number>\d{{1,3}}(?: \d{{3}})+|\d(?:[\d,.]*\d)?+|{_WORDS})(?:[ -]?(?P<scale>{_SCALE})s?\b)?"
    rf"(?: ?(?P<aside>\()?(?P<after>(?-i:{_ISO})|{_NAME})s?(?![\w$])"
    r"(?!(?(aside)|(?<=[$€£¥])) ?[$€£¥]?\d)(?:(?<=\(...)\))?)?(?!\w)",  # not the start of another amount
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"(?:\b(?:about|around|approx(?:imately|\.)?|roughly|nearly|almost|some|(?:just |well )?(?:over|under)"
    r"|above|below|close to|(?:not? )?(?:more|less) than|at (?:least|most)|up to|as much as|in excess of"
    r"|upwards of|(?:an )?estimated|half an?|minus) |[~≈<>≤≥] ?|(?<![^ (])[-−])\Z",
    re.IGNORECASE,
)
_FIGURE = rf"\S{{0,4}}?\d(?:[\d,.]*\d)?(?: ?(?:{_SCALE})\b)?"
# Not "from $4m to $5m", which may be a change. "Twenty-" is the rest of a number.
_BEGUN = re.compile(
    rf"(?:\bbetween {_FIGURE} and |(?<!from )(?<!\S)(?!\d{{4}} ){_FIGURE}(?:[-–—]| to | or )"
    rf"|\b(?:\w+ point|hundred(?: and)?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)[ -])\Z",
    re.IGNORECASE,
)
# Not "$5m to 30 farms", nor "$5m - 20% more".
_GOES_ON = re.compile(
    rf"(?:[-–—]| [-–] |(?<=\d) (?:to|or) | (?:to|or) (?=\w{{0,3}}[$€£¥₹]))(?>{_FIGURE})"
    rf"(?! ?(?:%|per ?cent))|\+|-plus| or (?:so|more|less)\b| and a half(?: {_SCALE}\b)?"
)
# After dollars that are not the US's, though they have no sign of their own: "$5m (US$3.4m)".
_OTHER_DOLLARS = re.compile(
    r" \(?(?:(?:[A-Z][a-z]+ ){1,2}dollars\b"
    r"|(?:Canadian|Australian|New Zealand)(?=[).,;:]|\Z| (?:in|from|for|to|on|last|this)\b))(?:\)(?!\w))?"
    r"|(?= \((?:[a-z]+ )?(?:U\.?S\.? ?\$|\$US|USD) ?\$?\d)"
)
_OF_GOODS = re.compile(r" of (?!(?:\w+ )?(?:fund|invest|debt|revenue|sales|capital|cash|aid|money|loan))")
_AND_UPPER = re.compile(rf" and {_FIGURE}")


def read_amount(text: str, mention: Span) -> Literal | None:
    """None if the mention is no part of an amount of money."""
    offset = max(0, mention.start - _REACH)
    cells = re.sub(r"(?<=\d)[\t\n](?=\d)", "|", text[offset : mention.end + _REACH])  # of a table
    window = re.sub(r"\s", " ", cells)
    for match in _AMOUNT.finditer(window):
        if match.end() > mention.start - offset and match.start() < mention.end - offset and _is_money(match):
            break
    else:
        return None
    start, end = match.end() - len(match[0].lstrip()), match.end()
    lead = _HEDGE.search(window, 0, start) or _BEGUN.search(window, 0, start)
    rest = _GOES_ON.match(window, end)
    if window[:start].lower().endswith("between ") and (rest := rest or _AND_UPPER.match(window, end)):
        start -= len("between ")
    elif rest and rest[0].startswith(" to ") and window[:start].endswith("from "):
        rest = None
    if not rest and _is_plain_dollars(match):
        rest = _OTHER_DOLLARS.match(window, end)
    if not (lead or rest) and (literal := _amount(match)):
        return literal
    return Literal(
        " ".join(window[lead.start() if lead else start : rest.end() if rest else end].split()), STRING
    )


def stored_datatype(datatype: str | None) -> tuple[str | None, str | None]:
    """A fact's XSD datatype, and its currency."""
    return (DECIMAL, datatype.removeprefix(_MONEY)) if is_amount(datatype) and datatype else (datatype, None)


def is_amount(datatype: str | None) -> bool:
    return datatype is not None and datatype.startswith(_MONEY)


def _is_money(match: re.Match[str]) -> bool:
    after = (match["after"] or "").lower()
    may_be_weight = after == "pound" and (not match["scale"] or _OF_GOODS.match(match.string, match.end()))
    return bool(match["before"] or (after and not may_be_weight))


def _is_plain_dollars(match: re.Match[str]) -> bool:
    return {(match[side] or "$").lower() for side in ("before", "after")} <= {"$", "dollar"}


def _amount(match: re.Match[str]) -> Literal | None:
    before, after = (_code(match[side]) for side in ("before", "after"))
    sign = (match["before"] or "").strip()
    powers = [_POWERS[word] for word in (match["scale"] or "").lower().split()]
    # The words say which dollar "$" is, and whether "¥" is the yen.
    code = after if not sign or (after and sign in "$¥" and after != "EUR") else before
    code = code or ("INR" if _INDIAN.intersection(powers) else "")
    is_ambiguous = re.fullmatch(r"\d+\.\d{3}", match["number"]) and not powers  # €1.500
    if not code or is_ambiguous or not (number := parse_number(match["number"].replace(" ", ","))):
        return None
    return Literal(f"{Decimal(number.value).scaleb(sum(powers)).normalize():f}", _MONEY + code)


def _code(written: str | None) -> str:
    written = (written or "").strip()
    return written[:3] if written[:3] in _SPELLINGS else _CODES.get(written.lower(), "")
