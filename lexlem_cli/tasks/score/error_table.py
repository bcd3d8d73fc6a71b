"""Writes the TSV of `evaluate(errors=...)`, which has one row for each wrong word."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from lexlem_cli.formats.outputs import escape_tsv_cells
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.writing import open_atomic_output
from lexlem_cli.tasks.score.alignment import AlignedSentence
from lexlem_cli.tasks.score.breakdowns import classify_error

_HEADER = ("form", "predicted", "gold", "class", "upos", "seen", "sent_id", "word", "line", "sentence")
_UNALIGNED_CLASS = "unaligned"
# In words on each side. Without a limit, the output would be quadratic in the length of a sentence.
_MAX_CONTEXT_LENGTH = 100


def write_error_table(
    sentences: Iterable[AlignedSentence], path: StrPath, is_seen: Callable[[str], bool] | None
) -> Iterator[AlignedSentence]:
    """Yield `sentences`, which have one system's predictions, while writing their wrong words to `path`.

    `is_seen` fills the column `seen`. The file is replaced only when the iteration completes.
    """
    with open_atomic_output(path) as stream:
        stream.write(_encode_row(_HEADER))
        for sentence_number, aligned in enumerate(sentences, 1):
            if aligned.predictions[0].lemmas != aligned.gold_lemmas:
                stream.writelines(map(_encode_row, _iter_rows(aligned, sentence_number, is_seen)))
            yield aligned


def _iter_rows(
    aligned: AlignedSentence, sentence_number: int, is_seen: Callable[[str], bool] | None
) -> Iterator[tuple[object, ...]]:
    sentence, gold_lemmas, (prediction,) = aligned
    forms, upos_tags = sentence.get_column("FORM"), sentence.get_column("UPOS")
    sent_id, line_numbers = sentence.sent_id or sentence_number, sentence.get_word_line_numbers()
    for index, (predicted, gold) in enumerate(zip(prediction.lemmas, gold_lemmas, strict=True)):
        if predicted != gold:
            error_class = classify_error(predicted, gold) if predicted else _UNALIGNED_CLASS
            seen = str(is_seen(forms[index])).lower() if is_seen else ""
            word_cells = forms[index], predicted or "", gold, error_class, upos_tags[index], seen
            yield *word_cells, sent_id, index + 1, line_numbers[index], _format_context(forms, index)


def _encode_row(cells: Iterable[object]) -> bytes:
    return ("\t".join(escape_tsv_cells(map(str, cells))) + "\n").encode()


def _format_context(forms: Sequence[str], index: int) -> str:
    start, stop = max(index - _MAX_CONTEXT_LENGTH, 0), index + 1 + _MAX_CONTEXT_LENGTH
    return " ".join([*["…"] * (start > 0), *forms[start:stop], *["…"] * (stop < len(forms))])
