"""What follows a metric's name in a line of a log.

Every rule here prefers a refusal to a guess: a wrong number read silently is the worst outcome.
The text is in lower case, with colour codes removed.
"""

import re
from decimal import Decimal
from functools import cache

from git_zar.model.numbers import NUMBER, exact

_SPACE = r"[ \t\xa0]"
_BAR = "|│┃║"
_LEAD = re.compile(
    rf"""[\\"'`*\])]{{0,3}}
    (?: {_SPACE}* (?P<aside> [(\[] [^\n()\[\]]{{1,30}} [)\]] )? {_SPACE}*
        (?P<sign> -> | => | [:=：→] | [{_BAR}] | ,(?<=['"],)(?={_SPACE}*[-0-9n]) )
      | {_SPACE}+ (?:is{_SPACE})? )
    [* \t\xa0]* \\?["'`]?
    (?P<wrapper> (?:(?:np|numpy|tf|jnp|torch)\.)?(?:float[0-9]*|int[0-9]*|tensor|array|decimal)
                 \( ['"]? \[? )?
    """,
    re.VERBOSE,
)
_VALUE = re.compile(rf"(?P<finite>{NUMBER})|[-+]?(?:nan|inf(?:inity)?)\b")
# The number goes on: 0,87  1_000  1.2k  87/100  12:30  0.5 -> 0.4  0.95 171  1.2 x 10^-3
_GOES_ON = re.compile(
    rf"""\w | [-.,/:'^][0-9] | %\|
    | {_SPACE}* (?: -> | => | → | / ) {_SPACE}* -?\.?[0-9]
    | {_SPACE}* (?: [x×*]{_SPACE}*10 | e[-+][0-9] )
    | (?: {_SPACE}*[{_BAR}] | {_SPACE} ) {_SPACE}* {NUMBER} {_SPACE}* (?: [\n{_BAR}] | \Z )
    | {_SPACE}[0-9]{{3}}[.,][0-9]
    | , {_SPACE}+ {NUMBER} {_SPACE}* (?: [\n,\])] | \Z )""",
    re.VERBOSE,
)
# No number, yet not prose either: nothing at all, None, [0.8, 0.9], ~0.9, Unknown(0.9).
_NO_VALUE = re.compile(
    r"""\n | \Z | (?:none|null|n/?a)\b | <tf | [\w.]{1,40}\(\[*-?[.0-9]
    | [-–—+~≈<>(\[{$± '"]{1,8}(?:[.0-9\n]|nan\b|np\.)""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(r"[-\w=.]{0,80}\.(?:ckpt|pth?|h5|hdf5|keras|pkl|bin|safetensors|csv)\b")
_PROSE = re.compile(rf"{_SPACE}+[a-z]+\b(?![:=])")
# Words that make it another quantity: "train loss" is not "test loss".
_QUALIFIER = re.compile(
    r"""\b( train(?:ing)? | val(?:id(?:ation)?)? | test(?:ing)? | eval(?:uation)? | dev | holdout
          | oof | cv | best | baseline | prev(?:ious)? | old | target | delta | std | max | min
          | worst | top-?[0-9]+ | [\w-]+'s )
        (?:[ ](?:set|data|split))? ['"\])]?:?[ ]*[{]?['"]?\Z""",
    re.VERBOSE,
)


class Unreadable(Exception):
    """The name is followed by something that stands for a value, but not by one plain number."""


@cache
def whole_name(name: str) -> re.Pattern[str]:
    """`loss`, but not in val_loss, val/loss, val.loss or 0-loss."""
    word = re.escape(name.lower())
    # The literal comes first, which lets the regular expression engine skip ahead to it.
    return re.compile(rf"{word}(?<![-\w/]{word})(?<!\w[.@]{word})(?!\w)")


def value_after(text: str, position: int) -> tuple[Decimal, bool] | None:
    """The value and whether it is a percentage; None if the name only occurs in passing."""
    lead = _LEAD.match(text, position)
    if not lead:
        return None
    found = _VALUE.match(text, lead.end())
    if not found:
        stated = lead["sign"] and lead["sign"] not in _BAR
        if lead["wrapper"] or (stated and _NO_VALUE.match(text, lead.end())):
            raise Unreadable
        if re.match(r"[-–—] [.0-9]", text[lead.end() : lead.end() + 3]):
            raise Unreadable
        return None
    end = found.end()
    if _FILE_NAME.match(text, end - 1):
        return None
    if not lead["sign"] and found[0].isdigit() and _PROSE.match(text, end):
        return None  # "accuracy 3 times"
    if lead["aside"] or ((lead["wrapper"] or "").endswith("[") and text[end : end + 1] != "]"):
        raise Unreadable
    if not found["finite"]:
        return Decimal(found[0]), False
    if _GOES_ON.match(text, end):
        raise Unreadable
    try:
        return exact(found[0]), text[end : end + 2].lstrip(" ").startswith("%")
    except ValueError:
        raise Unreadable from None


def qualifier_before(text: str, position: int) -> str:
    found = _QUALIFIER.search(text, max(0, position - 40), position)
    return found[1] if found else ""


def labels_in(text: str) -> list[str]:
    """The names that a log gives numbers to, last first: what the user may have meant."""
    pairs = re.findall(
        r"(?<![\w./@-])([a-z][\w./@-]{0,60})['\"]?(?: ?[:=]| +│) *['\"]?-?[0-9]", text
    )
    return list(dict.fromkeys(reversed(pairs)))
