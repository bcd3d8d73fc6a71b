"""Scores Estonian models on signs, names, foreign text, typos and first words, each beside its opposite.

    python benchmarks/robustness.py DATA [MODEL ...]

Each case is running text that is made from a dev sentence, together with lemmas that its output must contain.
"""

import argparse
import lzma
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from common import format_markdown_table

from lexlem_cli import Lemmatizer
from lexlem_cli.candidates.registry import open_analyser
from lexlem_cli.core.spelling import capitalize, remove_all_marks
from lexlem_cli.formats.treebank import TrainingSentence, read_treebank

CASE_COUNT = 1000
SIGN_TEMPLATES = (
    "{}(vt) [{}] *{}* ~~{}~~ _{}_ <i>{}</i> [b]{}[/b] &nbsp;{} {}² {}† {}® →{} {}/lapsed {}.aga".split()
)
WHOLE_TOKENS = "err.ee example.com eelarve.xlsx pilt.jpg H₂O cm³ m/s 3/4 C# user_name @kaido #talv".split()
SUFFIX_BY_CASE = {"Gen": "", "Ine": "s", "Ela": "st", "All": "le", "Ade": "l", "Com": "ga"}
FOREIGN_TREEBANKS = {"English": "en_ewt", "Finnish": "fi_tdt"}


class Case(NamedTuple):
    text: str
    lemmas: list[str]


class Word(NamedTuple):
    """A word of a dev sentence."""

    sentence_forms: list[str]
    word_index: int
    form: str
    lemma: str
    upos: str
    feats: str

    def build_case(self, text: str, lemma: str) -> Case:
        """Return the sentence with `text` in place of the word, expecting `lemma`."""
        forms, index = self.sentence_forms, self.word_index
        return Case(" ".join([*forms[:index], text, *forms[index + 1 :]]), [lemma])


@cache
def read_dev(data_directory: Path, treebank: str) -> list[TrainingSentence]:
    """Return the dev sentences of `treebank`."""
    return read_treebank(data_directory / treebank / "dev.conllu.xz", "utf-8")


def collect_words(data_directory: Path) -> list[Word]:
    """Return the words of both Estonian dev sets that have a lemma, shuffled."""
    words = [
        Word(sentence.forms, index, form, remove_all_marks(lemma), *tag)
        for treebank in ("et_edt", "et_ewt")
        for sentence in read_dev(data_directory, treebank)
        for index, (form, lemma, tag) in enumerate(sentence.iter_words())
        if lemma and form.isalpha()
    ]
    return Random(0).sample(words, len(words))


def build_spelling_cases(words: Sequence[Word]) -> dict[str, list[Case]]:
    """Return the cases with signs, ligatures and typos, by the title of their row."""
    rng = Random(0)
    nouns = [word for word in words if word.upos == "NOUN" and word.form.islower() and word.word_index]
    inflected_nouns = [word for word in nouns if word.form != word.lemma]

    def alter_nouns(alter_form: Callable[[str], str]) -> list[Case]:
        pairs = ((word, alter_form(word.form)) for word in inflected_nouns)
        return [word.build_case(text, word.lemma) for word, text in pairs if text != word.form]

    def swap_letters(form: str) -> str:
        index = rng.randrange(1, len(form) - 1) if len(form) > 5 else len(form)
        return form[:index] + form[index : index + 2][::-1] + form[index + 2 :]

    return {
        "Inflected nouns, unaltered": [word.build_case(word.form, word.lemma) for word in inflected_nouns],
        "With a sign at the edge": alter_nouns(lambda form: rng.choice(SIGN_TEMPLATES).format(form)),
        "With a ligature": alter_nouns(lambda form: form.replace("fi", "ﬁ").replace("fl", "ﬂ")),
        "With two letters swapped": alter_nouns(swap_letters),
        "Tokens that must stay whole": [
            word.build_case(token := rng.choice(WHOLE_TOKENS), token) for word in nouns
        ],
    }


def build_name_cases(words: Sequence[Word], data_directory: Path) -> dict[str, list[Case]]:
    """Return cases in which held-out names replace the proper nouns, by the title of their row."""
    rng = Random(0)
    all_names = lzma.decompress((data_directory / "names/names.txt.xz").read_bytes()).split()
    names = [name.decode() for name in all_names if zlib.crc32(name) % 2]  # held out from training
    proper_nouns = [word for word in words if word.upos == "PROPN"]

    def insert_names(pool: Sequence[str], suffix_by_case: dict[str, str]) -> list[Case]:
        cases = []
        for word in proper_nouns:
            case, name = word.feats.removeprefix("Case=").removesuffix("|Number=Sing"), rng.choice(pool)
            if case in suffix_by_case:
                stem = name if case == "Nom" or name[-1] in "aeiouyäöü" else name + "i"
                cases.append(word.build_case(stem + suffix_by_case[case], name))
        return cases

    return {
        "Foreign names, nominative": insert_names(names, {"Nom": ""}),
        "Those that end in `i`": insert_names([name for name in names if name[-1] == "i"], {"Nom": ""}),
        "Foreign names, inflected": insert_names(names, SUFFIX_BY_CASE),
        "The treebanks' own names": [word.build_case(word.form, word.lemma) for word in proper_nouns],
    }


def build_foreign_cases(words: Sequence[Word], data_directory: Path) -> dict[str, list[Case]]:
    """Return the cases with foreign sentences and quotations, by the title of their row."""
    cases, quotations = {}, []
    for language, treebank in FOREIGN_TREEBANKS.items():
        sentences = [
            list(filter(str.isalpha, sentence.forms)) for sentence in read_dev(data_directory, treebank)
        ]
        texts = [
            Case(" ".join(forms), list(filter(str.islower, forms))) for forms in sentences if len(forms) > 5
        ]
        cases[f"{language} sentences, left unchanged"] = texts
        quotations += texts[: CASE_COUNT // len(FOREIGN_TREEBANKS)]
    hosts = [word for word in words if word.upos == "VERB" and word.form != word.lemma and word.word_index]
    pairs = [
        (host.build_case(f'{host.form} "{quotation.text}"', host.lemma), quotation)
        for host, quotation in zip(hosts, quotations, strict=False)
    ]
    cases["Such text quoted in an Estonian sentence"] = [
        Case(host.text, quotation.lemmas) for host, quotation in pairs
    ]
    cases["The Estonian verb before the quotation"] = [host for host, _ in pairs]
    return cases


def build_first_word_cases(words: Sequence[Word]) -> dict[str, list[Case]]:
    """Return cases that start at a word spelt like an imperative, by the title of their row."""
    analyser = open_analyser("vabamorf")
    cases: dict[bool, list[Case]] = {False: [], True: []}
    for word in words:
        is_command = "Mood=Imp|Number=Sing|Person=2" in word.feats
        remaining_forms = word.sentence_forms[word.word_index :]
        is_imperative_form = any(tag == "V o" for _, tag in analyser.for_form(word.form.lower()))
        if is_imperative_form and len(remaining_forms) > 3 and (is_command or word.upos in ("NOUN", "ADV")):
            cases[is_command].append(Case(capitalize(" ".join(remaining_forms)), [word.lemma]))
    return {"First word only looks like a command": cases[False], "First word is a command": cases[True]}


def score_cases(lemmatizer: Lemmatizer, cases: Sequence[Case]) -> str:
    """Return the percentage of the expected lemmas that are in the output."""
    outputs = lemmatizer.lemmatize_texts(case.text for case in cases)
    results = [lemma in output for case, output in zip(cases, outputs, strict=True) for lemma in case.lemmas]
    return f"{100 * sum(results) / len(results):.1f}"


def count_false_foreign_words(lemmatizer: Lemmatizer, data_directory: Path) -> str:
    """Return how many words of Estonian web text get the source `foreign`, although their lemma differs."""
    return str(
        sum(
            analysis.source == "foreign" and lemma not in ("", analysis.form, analysis.form.lower())
            for sentence in read_dev(data_directory, "et_ewt")
            for analysis, lemma in zip(lemmatizer.analyze(sentence.forms), sentence.lemmas, strict=True)
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("models", nargs="*", default=["et", "et-open"], metavar="MODEL")
    options = parser.parse_args()
    directory = options.data_directory
    lemmatizers = [Lemmatizer.load(model, marks="strip") for model in options.models]
    words = collect_words(directory)
    cases_by_title = (
        build_spelling_cases(words)
        | build_name_cases(words, directory)
        | build_foreign_cases(words, directory)
        | build_first_word_cases(words)
    )
    rows = [
        [title, len(cases[:CASE_COUNT]), *(score_cases(model, cases[:CASE_COUNT]) for model in lemmatizers)]
        for title, cases in cases_by_title.items()
    ]
    print(format_markdown_table(["percentage correct", "cases", *options.models], rows))
    counts = (count_false_foreign_words(lemmatizer, directory) for lemmatizer in lemmatizers)
    print("Inflected words of EWT dev that are left unchanged as foreign:", *counts)


if __name__ == "__main__":
    main()
