"""Formats annotated documents as CoNLL-U, lines of lemmas, JSON Lines or TSV."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from json.encoder import encode_basestring
from operator import add, eq

from lexlem_cli.core.records import BLANK, Option
from lexlem_cli.formats.documents import ColumnarSentence, CompoundParts, Document

LEMMAS_FIELD, WORDS_FIELD = "lemmas", "words"

encode_json = json.JSONEncoder(ensure_ascii=False).encode

_PROBABILITY_MISC_KEYS = ("LemmaProb=", "LemmaSource=", "LemmaAlt=")
_PARTS_MISC_KEYS = ("Parts=", "PartLemmas=")
_MISC_ESCAPES = str.maketrans({character: f"%{ord(character):02X}" for character in "%|=,: "})
_BLANK_TAG_FIELDS = "\t_" * 3
_FORMULA = re.compile(r"(?![-+][0-9]+(?:[.,][0-9]+)?$)[-=+@].")
_NEEDS_TSV_ESCAPING = re.compile(r'["\t\r\n]|^[-=+@]')


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Selects the annotations that are written for each word."""

    confidence: bool = False
    alternatives: int = 0
    fill_tags: bool = False
    offsets: bool = False
    keep_existing: bool = False
    parts: bool = False
    id_column: str | int | None = None  # The record field that is the document id.
    output_column: str | None = None  # The name of the field that is added to each record.
    no_formula_escape: bool = False


def format_conllu(document: Document, options: OutputOptions) -> str:
    """Return `document` as new CoNLL-U. A malformed document becomes a `text` comment."""
    if document.error:
        return f"# text = {' '.join(document.text.split())}\n\n"
    newdoc = _format_newdoc(document) if document.needs_newdoc and document.sentences else ""
    return newdoc + _format_conllu_sentences(document, options)


def format_conllu_response(document: Document, options: OutputOptions) -> str:
    """Return `document` as CoNLL-U, with a comment that tells a caller how many sentences to read."""
    sentences = _format_conllu_sentences(document, options)
    return f"{_format_newdoc(document)}# sentences = {len(document.sentences)}\n" + (sentences or "\n")


def _format_newdoc(document: Document) -> str:
    document_id = _format_one_line_id(document)
    return f"# newdoc id = {document_id}\n" if document_id else "# newdoc\n"


def _format_one_line_id(document: Document) -> str:
    return " ".join(document.name.split())


def _format_conllu_sentences(document: Document, options: OutputOptions) -> str:
    return "".join(
        [_format_conllu_sentence(sentence, document.offset, options) for sentence in document.sentences]
    )


def _format_conllu_sentence(sentence: ColumnarSentence, offset: int, options: OutputOptions) -> str:
    forms, starts, ends = sentence.forms, sentence.starts, sentence.ends
    no_space_after = list(map(eq, ends, [*starts[1:], sentence.next_start], strict=False))
    text_parts = [
        form if no_space else form + " " for form, no_space in zip(forms, no_space_after, strict=True)
    ]
    misc_fields = ["SpaceAfter=No" if no_space else BLANK for no_space in no_space_after]
    if options.offsets:
        misc_fields = [
            f"{'SpaceAfter=No|' * no_space}TokenRange={start + offset}:{end + offset}"
            for no_space, start, end in zip(no_space_after, starts, ends, strict=True)
        ]
    range_lines = {}
    for index, (form, word_count) in (sentence.multiword or {}).items():
        stop = index + word_count
        range_lines[index] = f"{index + 1}-{stop}\t{form}" + "\t_" * 7 + f"\t{misc_fields[stop - 1]}\n"
        text_parts[index:stop] = [form if no_space_after[stop - 1] else form + " ", *[""] * (word_count - 1)]
        misc_fields[index:stop] = [BLANK] * word_count
    if sentence.n_best:
        misc_fields = list(map(append_misc_probabilities, misc_fields, sentence.n_best, repeat(options)))
    if options.parts:
        misc_fields = list(map(append_misc_parts, misc_fields, sentence.compound_parts, strict=True))
    tag_fields: Iterable[str] = repeat(_BLANK_TAG_FIELDS)
    if options.fill_tags:
        tag_fields = [
            f"\t{upos}\t_\t{feats}" for upos, feats in zip(sentence.upos, sentence.feats, strict=True)
        ]
    words = zip(range(1, len(forms) + 1), forms, sentence.lemmas, tag_fields, misc_fields, strict=False)
    lines = [
        f"{word_id}\t{form}\t{lemma}{tags}\t_\t_\t_\t{misc}\n" for word_id, form, lemma, tags, misc in words
    ]
    for index, range_line in range_lines.items():
        lines[index] = range_line + lines[index]
    newpar = "# newpar\n" if sentence.starts_paragraph else ""
    return f"{newpar}# sent_id = {sentence.id}\n# text = {''.join(text_parts).rstrip()}\n{''.join(lines)}\n"


def append_misc_probabilities(misc: str, scored_lemmas: list[Option], options: OutputOptions) -> str:
    """Return `misc` with the probabilities that `options` selects, replacing those of an earlier run."""
    best = scored_lemmas[0]
    items = _remove_misc_items(misc, _PROBABILITY_MISC_KEYS)
    if options.confidence:
        items += [f"LemmaProb={best.probability:.4f}", f"LemmaSource={best.source.translate(_MISC_ESCAPES)}"]
    if alternatives := _format_alternatives(scored_lemmas, options.alternatives):
        items.append(f"LemmaAlt={alternatives}")
    return "|".join(items) or BLANK


def append_misc_parts(misc: str, compound_parts: CompoundParts) -> str:
    """Return `misc` with the parts of a compound, replacing those of an earlier run."""
    items = _remove_misc_items(misc, _PARTS_MISC_KEYS)
    if compound_parts.part_lemmas[1:]:
        for key, parts in zip(_PARTS_MISC_KEYS, compound_parts, strict=True):
            items.append(key + ",".join([part.translate(_MISC_ESCAPES) for part in parts]))
    return "|".join(items) or BLANK


def _remove_misc_items(misc: str, keys: tuple[str, ...]) -> list[str]:
    return [] if misc in (BLANK, "") else [item for item in misc.split("|") if not item.startswith(keys)]


def _format_alternatives(scored_lemmas: list[Option], max_count: int) -> str:
    return ",".join(
        f"{lemma.translate(_MISC_ESCAPES)}:{probability:.4f}"
        for lemma, probability, _ in scored_lemmas[1 : 1 + max_count]
    )


def format_lemma_lines(document: Document, options: OutputOptions) -> str:
    """Return one line of lemmas for a record, or else one per sentence. A malformed document's is empty."""
    if document.record or document.error:
        prefix = "" if options.id_column is None else _format_one_line_id(document) + "\t"
        return prefix + join_lemmas(document.sentences) + "\n"
    return "".join([join_lemmas([sentence]) + "\n" for sentence in document.sentences])


def join_lemmas(sentences: Sequence[ColumnarSentence]) -> str:
    """Return the lemmas of `sentences`, each compound followed by its part lemmas if they were requested."""
    lemmas: list[str] = []
    for sentence in sentences:
        if not sentence.compound_parts:
            lemmas += sentence.lemmas
            continue
        for lemma, (_, part_lemmas) in zip(sentence.lemmas, sentence.compound_parts, strict=True):
            lemmas.append(lemma)
            if len(part_lemmas) > 1:
                lemmas += part_lemmas
    return _join_with_spaces(lemmas)


def _join_with_spaces(lemmas: Sequence[str]) -> str:
    """Return `lemmas` separated by spaces. A space inside a lemma becomes `_`."""
    return "\t".join(lemmas).replace(" ", "_").replace("\t", " ")


def format_jsonl(document: Document, options: OutputOptions) -> str:
    """Return one JSON object for a record or a malformed document, or else one per sentence."""
    field_name = options.output_column or WORDS_FIELD
    if document.error:
        lines = [encode_json({"document": document.name, "error": str(document.error), field_name: []})]
    elif document.record:
        words = [word for sentence in document.sentences for word in _format_json_words(sentence, 0, options)]
        lines = [append_json_member(document.record.format_json(), field_name, f"[{', '.join(words)}]")]
    else:
        lines = [
            f'{{"document": {encode_json(document.name)}, "sentence": {encode_json(sentence.id)}, '
            f'"{WORDS_FIELD}": [{", ".join(_format_json_words(sentence, document.offset, options))}]}}'
            for sentence in document.sentences
        ]
    text = "".join([line + "\n" for line in lines])
    # JSON allows these characters in a string, but some readers treat them as line ends.
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def append_json_member(json_object: str, name: str, json_value: str) -> str:
    """Return the serialized `json_object` with a last member `name`. The other members keep their text."""
    members = json_object[:-1].rstrip()
    return f"{members}{'' if members == '{' else ', '}{encode_basestring(name)}: {json_value}}}"


def _format_json_words(sentence: ColumnarSentence, offset: int, options: OutputOptions) -> list[str]:
    forms, lemmas = map(encode_basestring, sentence.forms), map(encode_basestring, sentence.lemmas)
    suffixes = (
        _format_json_suffixes(sentence, options) if sentence.n_best or options.fill_tags else repeat("}")
    )
    if options.parts:
        suffixes = map(add, map(_format_json_parts, sentence.compound_parts), suffixes, strict=False)
    return [
        f'{{"form": {form}, "lemma": {lemma}, "start": {start}, "end": {end}{suffix}'
        for form, lemma, start, end, suffix in zip(
            forms, lemmas, *_get_offset_columns(sentence, offset, "null"), suffixes, strict=False
        )
    ]


def _format_json_parts(compound_parts: CompoundParts) -> str:
    parts = ", ".join(map(encode_basestring, compound_parts.parts))
    part_lemmas = ", ".join(map(encode_basestring, compound_parts.part_lemmas))
    return f', "parts": [{parts}], "part_lemmas": [{part_lemmas}]'


def _format_json_suffixes(sentence: ColumnarSentence, options: OutputOptions) -> Iterator[str]:
    """Yield the optional members and the closing brace of each word's object."""
    for index in range(len(sentence.forms)):
        fields: dict[str, object] = {}
        if options.fill_tags:
            fields |= {"upos": sentence.upos[index], "feats": sentence.feats[index]}
        if options.confidence:
            _, probability, source = sentence.n_best[index][0]
            fields |= {"confidence": round(probability, 4), "source": source}
        if options.alternatives:
            fields["alternatives"] = [
                {"lemma": lemma, "probability": round(probability, 4)}
                for lemma, probability, _ in sentence.n_best[index][1 : 1 + options.alternatives]
            ]
        yield ", " + encode_json(fields)[1:]


def _get_offset_columns(
    sentence: ColumnarSentence, offset: int, default: str
) -> tuple[Iterable[object], Iterable[object]]:
    """Return the words' start and end offsets plus `offset`, or `default` repeated if they are unknown."""
    if not sentence.starts:
        return repeat(default), repeat(default)
    return map(add, sentence.starts, repeat(offset)), map(add, sentence.ends, repeat(offset))


def format_tsv_header(options: OutputOptions) -> str:
    """Return the header line for the rows of `format_tsv`."""
    names = ["document", "sentence", "id", "form", "lemma", "start", "end"]
    names += ["upos", "feats"] * options.fill_tags + ["confidence", "source"] * options.confidence
    names += ["alternatives"] * bool(options.alternatives) + ["parts", "part_lemmas"] * options.parts
    return "\t".join(names) + "\n"


def format_tsv(document: Document, options: OutputOptions) -> str:
    """Return one tab-separated row for each word of `document`."""
    rows: list[str] = []
    escape = partial(escape_tsv_cells, escape_formulas=not options.no_formula_escape)
    for sentence in document.sentences:
        ids = "\t".join(escape([document.name, sentence.id]))
        columns = [repeat(ids), sentence.get_word_ids(), escape(sentence.forms), escape(sentence.lemmas)]
        columns += [map(str, column) for column in _get_offset_columns(sentence, document.offset, "")]
        if options.fill_tags:
            columns += [escape(sentence.upos), escape(sentence.feats)]
        if options.confidence:
            columns.append([f"{scored[0].probability:.4f}" for scored in sentence.n_best])
            columns.append(escape([scored[0].source for scored in sentence.n_best]))
        if options.alternatives:
            columns.append(
                escape([_format_alternatives(scored, options.alternatives) for scored in sentence.n_best])
            )
        if options.parts:
            columns += [
                escape(
                    [
                        parts[0].replace(" ", "_") if len(parts) == 1 else _join_with_spaces(parts)
                        for parts in column
                    ]
                )
                for column in zip(*sentence.compound_parts, strict=True)
            ]
        rows += map("\t".join, zip(*columns, strict=False))
    return "\n".join([*rows, ""])


def format_tsv_response(document: Document, options: OutputOptions) -> str:
    """Return the rows of `document` and an empty line, which ends a response. pandas and R skip that line."""
    return format_tsv(document, options) + "\n"


def escape_tsv_cells(texts: Iterable[str], *, escape_formulas: bool = True) -> list[str]:
    """Return `texts` quoted and escaped, so that a spreadsheet reads each as one cell of text."""
    needs_escaping = _NEEDS_TSV_ESCAPING.search
    return [
        quote_cell(escape_formula(text) if escape_formulas else text, "\t")
        if not text.isalpha() and needs_escaping(text)
        else text
        for text in texts
    ]


def quote_cell(text: str, delimiters: str) -> str:
    """Return `text`, in CSV quotes if it contains a quotation mark, a line end or one of `delimiters`."""
    if '"' in text or "\n" in text or "\r" in text or any(map(text.__contains__, delimiters)):
        return '"' + text.replace('"', '""') + '"'
    return text


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text`. A lone sign or a number is unchanged."""
    return f"'{text}" if _FORMULA.match(text) else text
