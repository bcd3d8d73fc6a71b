"""Labels each gap between atoms by language-independent rules, which are patterns on the shape string."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexlem_cli.core.arrays import Array
from lexlem_cli.tokenizer.atoms import ALPHANUMERIC, LETTER, LOWER, NUMBER, Atoms
from lexlem_cli.tokenizer.signs import URL_TAIL, compile_pattern, find_spelled_tokens, find_unit_fractions

JOIN, TOKEN, SENTENCE = range(3)  # Gap labels: no boundary, a token boundary, a sentence boundary.
COMMON_ABBREVIATIONS = ("dr", "mr", "mrs", "prof", "vs")
# Weights are valid only for the atoms, rules and hashes that they were trained with. Increment this when one
# of those changes. Revision 2 added the rules for signs, and `GapClassifier.may_change_tokens`.
REVISION = 2

_PART = "[lsabwIAUBo1345_]"  # of an identifier
_STOP = "[.!?…؟।॥։።۔‼⁉]"
_WIDE_STOP = "[。！？]"
_CLOSING_SIGN = r"[\"'“”‘«»‹›)\]}]"
_CLOSING_MARKUP = rf"[*_~`²†‡]|</{LETTER}1?>|\[/{LETTER}\]|\[\^?1\]|&[sa];"

# Every model keeps these as one token, because treebanks have too few of them to learn from.
_FORCED_TOKEN = rf"""(?x)(?=\S[^ ,])(?:
      (?P<delimited>  # Punctuation after an address is not part of it, unless it closes a bracket in it.
          (?:{LETTER}://|w\.){URL_TAIL}
        | (?<!{ALPHANUMERIC}|[.+-])(?<!{_PART}_){ALPHANUMERIC}(?:{_PART}|[.+-])*+  # an e-mail address
          @(?:{ALPHANUMERIC}|[-_]++{ALPHANUMERIC})++(?:\.(?:-*+{ALPHANUMERIC})++)++
        | &(?:[lsaA]1?|\#(?:{ALPHANUMERIC}){{1,5}});  # an HTML entity
        | (?<!{ALPHANUMERIC}|\#)(?=[\#@]{_PART}{{0,9}}?{LETTER})  # a hashtag or a handle
          (?:\#(?:(?:[-']|_*+){ALPHANUMERIC})++|@(?:{_PART}|[-']{_PART}|\.[lsa])++)(?!@)
        | (?<![^ \n("`])(?:(?:~|\.\.?)?/|I:\\){_PART}++  # a path
          (?:[-.]{_PART}++)*+(?:[/\\]\.?{_PART}++(?:[-.]{_PART}++)*+)++
        | (?<!{_PART}|[-/.,])(?:1\.[-–]1\.|4\.–4\.|{NUMBER}/{NUMBER})(?=[ \n)]|[.,;:!?][ \n])
        | (?<!{_PART})(?:[IlA]\+\+1?|I\#)(?:[-']{LOWER})?(?!{_PART})
      )
    | (?<!§)§++-{LOWER}
    )|{LETTER}-(?=[,\n])"""
# Only a chunk between spaces that has one of these can match `_FORCED_TOKEN`, which is slow to search for.
_FORCED_TOKEN_HINT = re.compile(r"[-–/\\@&#+w][^ \n]*+")
# Every model has a token boundary before the matched sign, after it, or both. The pattern starts with a
# character set, because `re` searches for one several times faster than for an assertion.
_FORCED_BOUNDARY = re.compile(
    rf"""[-$%²☺.·´‘?:](?:
      (?P<both>
          (?<=☺)
          # A full stop without the space after it, unless it is in a dotted name such as `os.path.join`.
        | (?:(?=[saAUb])(?<=[saAU]\.)|(?=[lI])(?<=a\.))(?<![sa]\.[sa]\.)(?![sa]\.[sa])
        | (?<=\n-)(?={LETTER})  # a bullet
        | (?<=[·´‘])(?:(?<!{LETTER}.)|(?!{LETTER}))  # a sign that only the inside of a word may have
      )
    | (?P<before>(?<={LETTER}-)(?=[->]))  # a dash or an arrow
    | (?P<after>
          (?<=[-$%²])(?=,[ \n]) | (?<=[$%²])(?=\.) | (?<=[bB]\.)(?=[saA]) | (?<={NUMBER}\.)(?=[saA])
        | (?<=\S\?)(?={LETTER}) | (?<=a:)(?=s)
      )
    )""",
    re.VERBOSE,
)
# A pair of apostrophes around whole words is a pair of quotation marks.
_SINGLE_QUOTATION = rf"['‘](?<![^ \n(].)({LETTER}(?:[^'\n]{{0,40}}{LETTER})?)'(?!{LETTER})"

# Skipping ordinary words inside the pattern is faster than letting `re` try each of their positions.
_DEFAULT_TOKEN = re.compile(
    rf"""(?:[saA, \n]*[ \n]|[aA]\.\s|[saA][!?):"]\s)*+(?:(?=\S[^ ,]|[13][ ]3|{NUMBER},)(?P<token>
      (?:
          (?<![.,])[13](?:[ ]3)++(?:,{NUMBER})?  # 10 000
        | (?<![^ \n(])-(?={LOWER})  # the second half of a compound
        | {ALPHANUMERIC}
      )
      (?:
          (?:[-']|_*+){ALPHANUMERIC} | (?<={NUMBER})(?:[.,:/–]{NUMBER}|\.?[-–]{ALPHANUMERIC}|%-{LOWER})
        | \.(?<={LETTER}\.)[lsw] | (?<=I)\.[IU](?=\.) | (?<=U):s | (?<=[IU])&[IU](?!;)
        | (?<=[ ]{NUMBER})\|{NUMBER}(?=[ \n])  # a pair of numbers, outside a table
        | (?<=[ ][lI])\*++[lsa](?![*])  # a censored word
        | (?<=[AU])[`´][ls](?!`)  # an accent that stands for an apostrophe
      )*+
      (?:
          \.(?<=[lIbB]\.)(?![.\n])  # an initial, or a listed abbreviation
        | \.(?<=[^_][sU1345]\.)(?=[,;:–]|[ ][(–]?[lsabwo]|[ ]–[ ]?{NUMBER})  # an ordinal or an abbreviation
        | \.(?<={NUMBER}\.)(?=[sa])  # an ordinal without the space after it
        | \.(?:(?<=\n1\.)|(?<=[.!?:][ ]1\.))(?=[ ][^\n])  # the number of an item
        | \.(?<=1\.)(?=[ ][IU][ ]4)  # a day before a month in Roman numerals
        | -(?<={LETTER}-)(?=[ ]{LOWER})  # the first half of a compound
      )?
    | \.\.++ | [!?]{{2,}}+ | <?[-=]++> | <[-=]++ | >= | [-=]{{2,}}+ | §§ | K++ | %-{LOWER}
    | (?P<repeated>[*_~`\#^<>+$²])(?P=repeated)++
    | (?<![^ \n])(?:[:;=]-?(?:[()]++|[IUl/])|<1|:[sa]:)(?![^ \n.,])  # an emoticon
    | (?<=[lsaA.!?])[:;]-?(?:[()]++|I)(?=[ \n])  # an emoticon without the space before it
    )|.)?""",
    re.VERBOSE,
)
# Before a lower-case letter, a full stop ends a sentence only after a word too long for an abbreviation.
_SENTENCE_END = re.compile(
    rf"""{_STOP}(?<!{_STOP}.){_STOP}*+{_CLOSING_SIGN}*+
        (?P<markup>(?:{_CLOSING_MARKUP})++{_CLOSING_SIGN}*+(?=[ ]))?+
        (?:[ ]»(?=[ ]))?+(?:[ ]?☺++|[ ][:;]-?[()I](?=[ \n]))*+
        (?:(?=[ ](?![(\"„“«–-]?[ ]?{LOWER}|[,;:)]|{_STOP}))|(?<=[sa][!?]|a\.)(?=[ ]{LOWER})|(?<=[sa].)(?=A))
    | {_WIDE_STOP}++[”'」』）》]*+""",
    re.VERBOSE,
)

# The symbols on both sides of gaps without a space, at which only the rules decide on a token boundary.
# The signs that are left out are word-internal in some language: l'eau, col·lega, EU:n, US$, n°, צה"ל.
_LETTERS = LETTER[1:-1]
_MARKUP = "*_~`<>[]{}&"
_SEPARATORS = "()/\\|+=^#,;!?²«»¡¿¶©®¬±×÷"
# The Unicode blocks of punctuation, letterlike symbols, arrows, mathematics and shapes.
_SEPARATORS += np.arange(0x201A, 0x2C00, dtype="<u4").tobytes().decode("utf-32-le")
_FORCED_GAPS = [
    (_LETTERS, _SEPARATORS),
    (_SEPARATORS.replace("?", ""), _LETTERS),  # A failed conversion leaves `?` for a letter.
    ("saA", '"%$§°–'),
    ('"%$§°–', "saA"),
    ("a", ":"),
    (":", "aA"),
]
_MARKUP_BIT = 0x80
_TABLE_SIZE = 0x2C01


def _build_gap_bit_table(side: int) -> Array:
    """Return, for each symbol, one bit for each entry of `_FORCED_GAPS` that has it on `side` (0 or 1)."""
    table = np.zeros(_TABLE_SIZE, np.uint8)
    for bit, symbols in enumerate(gap[side] for gap in _FORCED_GAPS):
        table[np.frombuffer(symbols.encode("utf-32-le"), np.uint32)] |= 1 << bit
    table[list(_MARKUP.encode())] |= _MARKUP_BIT
    return table


_LEFT_BITS, _RIGHT_BITS = _build_gap_bit_table(0), _build_gap_bit_table(1)


class RuleDecisions(NamedTuple):
    """The rules' result for the gap before each atom."""

    labels: Array
    is_forced: Array  # whether a learned tokenizer must keep the rules' choice between JOIN and a boundary
    is_final: Array  # whether it must keep the label itself, and so also the choice of a sentence boundary


def _find_forced_tokens(shapes: str) -> Iterator[re.Match[str]]:
    previous_end = 0
    for hint in _FORCED_TOKEN_HINT.finditer(shapes):
        start = max(previous_end, shapes.rfind(" ", previous_end, hint.start()))
        previous_end = hint.end()
        # One more symbol is included, because the pattern looks ahead at the space.
        yield from compile_pattern(_FORCED_TOKEN).finditer(shapes, start, previous_end + 1)


def apply_rules(atoms: Atoms, revision: int = REVISION) -> RuleDecisions:
    """Return the label of the gap before each of `atoms`, as a classifier of `revision` expects it."""
    shapes, indices = atoms.shape_string, atoms.shape_indices
    # Slice assignment is several times faster on a bytearray than on a NumPy array.
    labels = bytearray([TOKEN]) * (len(shapes) + 1)
    is_forced, ends_markup = bytearray(len(labels)), bytearray(len(labels))
    left_bits = np.zeros(len(indices), np.uint8)
    left_bits[1:] = _LEFT_BITS.take(atoms.symbols[:-1], mode="clip")
    right_bits = _RIGHT_BITS.take(atoms.symbols, mode="clip")
    is_unspaced = ~atoms.has_space_before
    is_final = ((left_bits | right_bits) >= _MARKUP_BIT) & is_unspaced
    np.frombuffer(is_forced, bool)[indices] = np.logical_and(left_bits & right_bits, is_unspaced)

    def force_token(start: int, end: int) -> None:
        labels[start + 1 : end] = bytes(end - start - 1)
        is_forced[start + 1 : end] = b"\1" * (end - start - 1)

    def force_boundary(index: int) -> None:
        index += shapes[index] == " "
        labels[index], is_forced[index] = TOKEN, True

    for match in _DEFAULT_TOKEN.finditer(shapes):
        start, end = match.span("token")
        if end > start + 1:
            labels[start + 1 : end] = bytes(end - start - 1)
    for match in _FORCED_BOUNDARY.finditer(shapes):
        if match.lastgroup != "before":
            force_boundary(match.end())
        if match.lastgroup != "after":
            force_boundary(match.start())
    if "'" in shapes:
        for match in compile_pattern(_SINGLE_QUOTATION).finditer(shapes):
            force_boundary(match.start(1))
            force_boundary(match.end(1))
    for start, end in find_unit_fractions(atoms):
        is_forced[start + 1 : end] = bytes(end - start - 1)  # Some treebanks split them.
        if revision > 1:
            labels[start + 1 : end] = bytes(end - start - 1)
    for start, end in find_spelled_tokens(atoms):
        force_token(start, end)
        force_boundary(end)
    for match in _find_forced_tokens(shapes):
        force_token(*match.span())
        if match["delimited"]:
            force_boundary(match.start())
            force_boundary(match.end())
    for match in _SENTENCE_END.finditer(shapes):
        start, end = match.span()
        next_start = end + (shapes[end] == " ")
        if labels[start] != JOIN and labels[next_start] != JOIN:
            labels[next_start] = SENTENCE
            ends_markup[next_start] = match["markup"] is not None

    return RuleDecisions(
        np.frombuffer(labels, np.uint8)[indices],
        np.frombuffer(is_forced, bool)[indices] | is_final,
        np.frombuffer(ends_markup, bool)[indices] | is_final,
    )
