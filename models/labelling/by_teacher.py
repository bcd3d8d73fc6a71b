"""Tags raw text as training data for `-m et`, with another lexlem model as the teacher.

    python models/labelling/by_teacher.py DATA TEACHER -o FILE

FILE gets model-labelled UPOS and FEATS, and no lemmas.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import click
from sampling import Sentence, read_documents, select_sentences

from lexlem_cli import Lemmatizer
from lexlem_cli.candidates.vabamorf import Vabamorf
from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.lemmatizer.arguments import build_untagged_batch
from lexlem_cli.streams.writing import open_atomic_output

_WORD_COUNTS = {"general": 400_000, "parliament": 500_000, "fiction": 270_000, "laws": 30_000}
_ANALYSER = Vabamorf("vabamorf")


@cache
def is_case_ambiguous(name: str) -> bool:
    """Return whether the analyser cannot tell if `name` is a nominative."""
    tags = {candidate.tag for candidate in _ANALYSER.get_candidates_safely(name) if "H " in candidate.tag}
    return {tag.endswith(" n") for tag in tags} not in ({True}, {False})


def iter_conllu_lines(teacher: Lemmatizer, sentences: list[Sentence]) -> Iterator[str]:
    """Yield `sentences` as CoNLL-U, with the tags that `teacher` predicts reliably."""
    tags = iter(teacher.predict(build_untagged_batch(sentences), include_tags=True).tags)
    for forms in sentences:
        for index, form in enumerate(forms):
            tag = next(tags)
            # The student must not inherit the teacher's errors on the case of names, and on commands.
            is_ambiguous_name = tag.upos == "PROPN" and is_case_ambiguous(form)
            is_command = index == 0 and "Mood=Imp" in tag.feats
            upos, feats = Tag(BLANK, BLANK) if is_ambiguous_name or is_command else tag
            yield "\t".join([str(index + 1), form, BLANK, upos, BLANK, feats, *[BLANK] * 4]) + "\n"
        yield "\n"


@click.command(help=__doc__)
@click.argument(
    "data_directory", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.argument("teacher_path", metavar="TEACHER", type=click.Path(exists=True, dir_okay=False))
@click.option("-o", "output_path", required=True, type=click.Path(dir_okay=False, path_type=Path))
def main(data_directory: Path, teacher_path: str, output_path: Path) -> None:
    teacher = Lemmatizer.load(teacher_path, device="cpu")
    with open_atomic_output(output_path) as stream:
        for name, word_count in _WORD_COUNTS.items():
            documents = read_documents(data_directory / f"et_raw/{name}.txt.xz")
            sentences = list(select_sentences(chain.from_iterable(documents), word_count))
            stream.write("".join(iter_conllu_lines(teacher, sentences)).encode())


if __name__ == "__main__":
    main()
