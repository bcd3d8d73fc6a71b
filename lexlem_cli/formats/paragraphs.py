"""Splits running text into paragraphs, distinguishing paragraph ends from hard-wrapped line ends."""

import re
from collections.abc import Iterator

# `re` has no class for upper case, so these are the common capitals. `_split_by_layout` handles the others.
_CAPITAL_OR_DIGIT = "[0-9A-ZÀ-ÖØ-ÞŠŽΑ-ΩЀ-Я]"
_SPACE = r"[^\S\n]"
HYPHENS = "-‐‑\xad¬"
_HYPHEN = re.escape(HYPHENS)
# At a page break, text from a PDF has a form feed, often after a blank line.
_PAGE_BREAK = re.compile(rf"(?<=\w[{_HYPHEN}])(?:\r?\n\r?\n\f|\r?\n\f\r?\n)|\r?\n\f|\f\r?\n")
_NOT_AFTER_HYPHEN = rf"(?<!\w[{_HYPHEN}]\n)(?<!\w[{_HYPHEN}]\r\n)"
_QUOTES = "\"'„“”‘’«»"
_STOPS = tuple(".!?…")
_BULLETS = tuple("-*•◦▪●►‣")
_MAX_WRAPPED_LINE_LENGTH = 120
_LINE_LENGTH_TOLERANCE = 0.1  # In a proportional font, full lines differ in length by about this fraction.
# A possible heading is short, contains no sentence end, and does not end in a short word such as "and".
_HEADING = re.compile(r"(?!.*[^\W\d]{4}[.!?] ).{1,64}(?<! [a-z]{2})")

# A match ends with the line feed at which a stream may be split. It depends only on that line and on the
# start of the next, and more input never invalidates it, so the result does not depend on read sizes.
PARAGRAPH_END = re.compile(
    rf"""(?x:(?m:
      ^{_NOT_AFTER_HYPHEN}{_SPACE}*+\n  # a blank line, unless it may be a page break inside a word
    | ^\ufeff?+{_CAPITAL_OR_DIGIT}.{{0,28}}(?<![\s,.{_HYPHEN}]){_SPACE}*+\n  # a title
      (?={_SPACE}*+{_CAPITAL_OR_DIGIT})
    | \S(?={_SPACE}*+\n) (?<!\w[{_HYPHEN}]) (?:
          (?={_SPACE}*+\n(?:\ufeff|{_SPACE}*+\n))  # before a blank line, or a file that `cat` joined
        | (?<=.{{{_MAX_WRAPPED_LINE_LENGTH}}}[^{_HYPHEN}])
        | (?<=(?:[^\W\d]|[\u0300-\u036f]){{5}}[.!?]) | (?<=\ [.!?]) | (?<=[。！？])  # no abbreviation
        | (?<=[!?])(?={_SPACE}*+\n{_SPACE}*+{_CAPITAL_OR_DIGIT})
    ){_SPACE}*+\n
    ))"""
)
UP_TO_LAST_PARAGRAPH_END = re.compile(rf"(?s:.*){PARAGRAPH_END.pattern}")


def split_paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Yield each paragraph of `text` with its offset. They cover the whole text, so some are blank."""
    start = 0
    for end in _find_paragraph_ends(text):
        block = text[start:end]
        if "\f" in block:  # A page break counts as one line end. Padding with spaces keeps the offsets.
            block = _PAGE_BREAK.sub(lambda match: "\n".rjust(len(match[0])), block)
        lines = block.splitlines(keepends=True)
        for paragraph in _split_by_layout(lines) if len(lines) > 1 else lines:
            yield start, paragraph
            start += len(paragraph)


def _find_paragraph_ends(text: str) -> Iterator[int]:
    """Yield the end of each `PARAGRAPH_END` match, trying only two offsets per line, and then `len(text)`."""
    start = 0
    for line in text.split("\n")[:-1]:
        if PARAGRAPH_END.match(text, start + max(0, len(line.rstrip()) - 1)) or PARAGRAPH_END.match(
            text, start
        ):
            yield start + len(line) + 1
        start += len(line) + 1
    yield len(text)


def _split_by_layout(lines: list[str]) -> Iterator[str]:
    """Yield the paragraphs in `lines`, using the longest line to distinguish headings from wrapped lines."""
    stripped_lines = [line.replace("\ufeff", "").rstrip() for line in lines]
    width = max(map(len, stripped_lines))
    is_continuation = [line.lstrip().lstrip(_QUOTES + "(")[:1].islower() for line in stripped_lines]
    # If no line continues the previous one, the lines are a list, or a heading and its text.
    is_wrapped = any(is_continuation[1:]) or all(line == line.lower() for line in stripped_lines)
    has_bullet = [line.lstrip().startswith(_BULLETS) for line in stripped_lines]
    is_list = sum(has_bullet) > 1  # A single such line may be a wrapped one: `kirjutuslaud ja⏎-tool`.
    start = 0
    for index in range(1, len(lines)):
        line, next_line = stripped_lines[index - 1], stripped_lines[index]
        ends_in_hyphen = line.endswith(tuple(HYPHENS))
        starts_item = has_bullet[index] and (is_list or line.endswith(":"))
        if not line or not next_line or starts_item or "\u2029" in lines[index - 1]:
            ends_paragraph = True
        elif len(line) > _MAX_WRAPPED_LINE_LENGTH:
            ends_paragraph = not ends_in_hyphen
        elif is_continuation[index] or ends_in_hyphen or line.endswith(","):
            ends_paragraph = False
        else:
            is_heading = index - start == 1 and _HEADING.fullmatch(line) is not None
            required_width = len(line) + 1 + len(next_line.split(None, 1)[0])  # with the next word
            ends_paragraph = required_width <= width * (1 if is_heading else 1 - _LINE_LENGTH_TOLERANCE) or (
                not is_wrapped and (is_heading or len(lines) > 3 or line.rstrip(_QUOTES).endswith(_STOPS))
            )
        if ends_paragraph:
            yield "".join(lines[start:index])
            start = index
    yield "".join(lines[start:])
