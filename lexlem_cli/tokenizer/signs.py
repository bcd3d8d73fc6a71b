"""Finds tokens that contain a sign and that only their spelling distinguishes from separate words.

`pood.ee` has the same shape as `poest.see`, `km/h` as `ema/isa`, and `km²` as `töö²`. The rules split all of
these, except for the spans that are found here.
"""

import re
from collections.abc import Iterator
from functools import cache

from lexlem_cli.tokenizer.atoms import ALPHANUMERIC, LETTER, LOWER, NUMBER, Atoms

# Patterns for rare text are compiled on first use, which keeps start-up fast.
compile_pattern = cache(re.compile)

# Rare country codes that are frequent words in some language (et, il, in, la, ma, me, sa, to) are omitted.
_TOP_LEVEL_DOMAINS = frozenset(
    """com org net edu gov mil int info biz io ai app dev xyz online site shop store tech blog cloud news
    wiki club pro eu ee fi lv lt ru ua se no dk de at ch nl be lu fr it es pt uk ie pl cz sk hu ro bg gr hr
    rs tr ge kz md cn jp kr tw hk sg vn th au nz za br ar cl mx ca us co tv fm cc gg ly рф""".split()
)
# Extensions without a vowel and with three letters or more, such as pdf and xlsx, need no entry.
_FILE_EXTENSIONS = frozenset(
    """doc docx docm odt ods odp odg epub mobi tex bib md json jsonl yaml toml ini conf log dat bak sqlite
    parquet conllu lexlem jpeg gif tif tiff webp heic ico eps raw mp m wav ogg opus flac aac avi mov mpeg webm
    zip rar tar gz bz xz iso exe msi apk deb bin bat jar py ipynb js ts java c h cs go rb sh r asp aspx vue
    eml ics asice bdoc ddoc cdoc pem""".split()
)
_PREFIXED_UNITS = "m g s l b w wh j v a pa hz n t ω mol cal bit bps bq sv gy ev"
# Single letters and strings without a vowel, such as h and km, need no entry.
_UNITS = frozenset(
    """ha min sec sek rad bar atm mmhg oz gal mi yd au iu eur usd eek mah ah""".split()
    + [prefix + unit for prefix in ["", *"gkdcmµμunp"] for unit in _PREFIXED_UNITS.split()]
) - {"ma", "ka", "da", "ca", "na", "ua", "ga", "pa", "um", "un", "us", "ut"}
_TAG_NAMES = frozenset(
    """a b i u s p q em strong span div br hr h ul ol li dl dt dd table thead tbody tr td th sub sup code pre
    small big mark del ins strike cite abbr kbd tt font center blockquote html head body title header footer
    main nav section article aside figure figcaption details summary label button script style
    quote url img list size color spoiler""".split()
)
_VOWELLESS = "[b-df-hj-np-tv-xz]{1,5}"
_MAX_ACRONYM_LENGTH = 4
_MAX_NAME_ATOM_COUNT = 64  # It bounds the backward scan, which keeps the running time linear.
_SUBSCRIPT_OR_CHARGE = "[₀-₉]|[⁺⁻](?![⁰¹²³⁴-⁹])"  # `¹⁻³` is a range of footnotes.

URL_TAIL = (
    rf"""(?:(?!&{LOWER};)[^\s<>"()\[\]|`HK☺。，]|\([^\s<>"()]*+\)|\[{ALPHANUMERIC}*+\](?==))+"""
    r"""(?<![.,;:!?…'}“”‘«»*_~])"""
)
_CASE_ENDING = rf"(?:[-']{ALPHANUMERIC}++)*+"
_DOTTED_SUFFIX = re.compile(
    rf"\.(?P<suffix>[lsabU])(?:{NUMBER}{LOWER}?)?+(?!{ALPHANUMERIC}|://)(?P<ending>{_CASE_ENDING})"
)
_REVERSED_NAME = rf"__{LETTER}__|{ALPHANUMERIC}(?:(?:[-.]|_*+){ALPHANUMERIC})*+"
_PORT_AND_PATH = rf"(?::{NUMBER})?(?:/{URL_TAIL})?"
_EXPONENT = "(?:[⁻⁺]?²)"
_SLASH = re.compile(rf"/(?:(?<={LETTER}/)|(?<={LETTER}²/))(?={ALPHANUMERIC})")
_UNIT_FRACTION = rf"{LETTER}²?(?:/{NUMBER}?{LETTER}{_EXPONENT}?+)++(?:-{LOWER})?"
_FORMULA = rf"(?:{ALPHANUMERIC}|[²⁺⁻]|\((?:{LETTER}|²)++\)(?=²))++{_CASE_ENDING}"
_REVERSED_FORMULA = rf"(?:{ALPHANUMERIC}|[⁺⁻]|\){LETTER}\((?={LETTER}))*+"
_TAG = rf"<(/?)({LETTER})1?/?>|\[(/?)({LETTER})\]"


def find_spelled_tokens(atoms: Atoms) -> Iterator[tuple[int, int]]:
    """Yield the start and end in `atoms.shape_string` of each span that must be one token."""
    yield from _find_domains_and_file_names(atoms)
    yield from _find_formulas(atoms)
    if "<" in atoms.shape_string or "[" in atoms.shape_string:
        yield from _find_tags(atoms)


def _scan_backward(reversed_pattern: str, shapes: str, end: int) -> int:
    """Return the start of the span that ends at `end` and whose reverse matches `reversed_pattern`."""
    match = compile_pattern(reversed_pattern).match(shapes[max(0, end - _MAX_NAME_ATOM_COUNT) : end][::-1])
    return end - len(match[0]) if match else end


def _find_domains_and_file_names(atoms: Atoms) -> Iterator[tuple[int, int]]:
    shapes, end = atoms.shape_string, 0
    while match := _DOTTED_SUFFIX.search(shapes, end):
        suffix, end = atoms.get_text(*match.span("suffix")).lower(), match.end("suffix")
        is_listed = suffix in _TOP_LEVEL_DOMAINS or suffix in _FILE_EXTENSIONS
        if len(suffix) == 1 and shapes[match.start() - 1] not in "saA":
            continue  # an abbreviation such as `p.m.`
        if is_listed or (len(suffix) > 2 and compile_pattern(_VOWELLESS).fullmatch(suffix)):
            start, end = _scan_backward(_REVERSED_NAME, shapes, match.start()), match.end()
            if suffix in _TOP_LEVEL_DOMAINS and (path := compile_pattern(_PORT_AND_PATH).match(shapes, end)):
                end = path.end()
            if start < match.start():
                yield start, end


def _is_unit(word: str) -> bool:
    return (
        len(word) == 1
        or word.lower() in _UNITS
        or compile_pattern(_VOWELLESS).fullmatch(word.lower()) is not None
    )


def find_unit_fractions(atoms: Atoms) -> Iterator[tuple[int, int]]:
    """Yield spans such as `km/h`, `kWh/m²` and `TCP/IP`, in which each part is a unit or an acronym."""
    shapes, end = atoms.shape_string, 0
    while slash := _SLASH.search(shapes, end):
        start, end = slash.start() - 1 - (shapes[slash.start() - 1] == "²"), slash.end()
        if match := compile_pattern(_UNIT_FRACTION).match(shapes, start):
            end = match.end()
            words = re.findall(r"[^\W\d²³¹⁴]+", atoms.get_text(start, end).partition("-")[0])
            if all(_is_unit(word) or (word.isupper() and len(word) <= _MAX_ACRONYM_LENGTH) for word in words):
                yield start, end


def _find_formulas(atoms: Atoms) -> Iterator[tuple[int, int]]:
    """Yield spans such as `m²`, `H₂O`, `Ca²⁺`, `10⁻³` and `¹⁴C`, but not a word with a footnote mark."""
    shapes, end = atoms.shape_string, 0
    while (digit_index := shapes.find("²", end)) >= 0:
        start, end = _scan_backward(_REVERSED_FORMULA, shapes, digit_index), digit_index + 1
        if match := compile_pattern(_FORMULA).match(shapes, start):
            end = max(end, match.end())
            text = atoms.get_text(start, end).partition("-")[0]
            words = "".join(character if character.isalpha() else " " for character in text).split()
            if compile_pattern(_SUBSCRIPT_OR_CHARGE).search(text) or all(map(_is_unit, words)):
                yield start, end


def _find_tags(atoms: Atoms) -> Iterator[tuple[int, int]]:
    """Yield the HTML and BBCode tags that have no attributes. Any other word in brackets is not a tag."""
    for match in compile_pattern(_TAG).finditer(atoms.shape_string):
        name_group = match.lastindex or 0
        is_closing = bool(match[name_group - 1])
        if is_closing or atoms.get_text(*match.span(name_group)).lower() in _TAG_NAMES:
            yield match.span()
