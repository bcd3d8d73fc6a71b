"""Trains a tiny model of every kind, and records its predictions, for `test_golden_models.py`.

Run it once for each model format, with the code that releases that format:

    python tests/generate_golden.py tests/golden/format-N

The sentences are invented and model-labelled.
"""

import json
import random
import sys
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import toy
from helpers import build_conllu, format_row, get_column, write_file

from lexlem_cli import Checker, Lemmatizer, train, train_checker
from lexlem_cli.model_file.archive import read_model_file

ESTONIAN_TREEBANK = build_conllu(
    "Laps/laps/NOUN/Case=Nom sai/saama/VERB/Tense=Past kirja/kiri/NOUN/Case=Gen ././PUNCT",
    "Soe/soe/ADJ/Case=Nom sai/sai/NOUN/Case=Nom lõhnab/lõhnama/VERB/Tense=Pres ././PUNCT",
    "Ta/tema/PRON joob/jooma/VERB/Tense=Pres teed/tee/NOUN/Case=Par ././PUNCT",
    "Sa/sina/PRON teed/tegema/VERB/Tense=Pres tööd/töö/NOUN/Case=Par ././PUNCT",
    "Tartus/Tartu/PROPN/Case=Ine on/olema/AUX lastekodusid/laste_kodu/NOUN/Case=Par ././PUNCT",
    "Kalad/kala/NOUN/Case=Nom ujuvad/ujuma/VERB/Tense=Pres jõgedes/jõgi/NOUN/Case=Ine ././PUNCT",
    "Blörpiga/Blörp/PROPN/Case=Com tuli/tulema/VERB/Tense=Past 12/12/NUM koera/koer/NOUN/Case=Par",
)
SMALL_SETTINGS = {
    "ranker.width": 16,
    "ranker.candidate_width": 12,
    "generator.hidden_size": 24,
    "generator.embedding_size": 12,
}
NOUN, VERB = toy.generate_stems(2, "common")
TOY_SENTENCES = [
    f"la {NOUN}ka mi {VERB}ka .",
    "Mi zotimaka la zotimaka .",
    "la DOTIMAKAN mi gurulesim",
    "la xyzzy www.example.org 12",
]
ESTONIAN_SENTENCES = ["Ema sai värsket saia .", "Pärnus ujusid koerad", "Sa jood Zorbiga rohelist teed ."]
TOY_TEXTS = [
    f"La {NOUN}ka mi {VERB}simne. Mi zotimakane, dela zotimakan vb. La {NOUN} mi gurulesim.",
    f"Dela {NOUN} mi {VERB}ka. La gurulene mi tovamaka, mi tovamasimne!",
]
LEMMA_UPOS_PAIRS = [
    (NOUN, "NOUN"),
    (f"{NOUN}kan", "NOUN"),
    (f"{VERB}re", "VERB"),
    (NOUN, "VERB"),
    ("zotima", "NOUN"),
]


def get_predictions(path):
    """Return the predictions of the model at `path` as plain data."""
    if path.stem.startswith("checker"):
        return Checker.load(path).probabilities(LEMMA_UPOS_PAIRS).tolist()
    lemmatizer = Lemmatizer.load(path, device="cpu", trust_tags=True)
    if path.stem == "ranker-tokenizer":
        words = (word for text in lemmatizer.analyze_texts(TOY_TEXTS) for word in text)
        return [
            [word.form, word.lemma, word.start, word.end, word.sentence, word.confidence] for word in words
        ]
    predictions = []
    for sentence in ESTONIAN_SENTENCES if "vabamorf" in path.stem else TOY_SENTENCES:
        words = sentence.split()
        for upos in (None, ["NOUN"] * len(words)):
            for word in lemmatizer.analyze(words, upos):
                n_best = [[word.lemma, word.confidence, word.source], *map(list, word.alternatives)]
                predictions.append([word.form, word.upos, word.feats, n_best])
    return predictions


def build_multiword_treebank(sentence_count):
    """Return toy CoNLL-U with `SpaceAfter=No`, the contraction `dela`, the clitic `ne` and `vb.`."""
    rng = random.Random(0)
    stems = toy.generate_stems(20, "common") + toy.generate_stems(sentence_count, "multiword")
    lines = []
    for _ in range(sentence_count):
        noun, verb = rng.choices(stems, k=2)
        article, clitic = ("la", "la", "DET"), ("ne", "ne", "PART")
        verb_word = (verb + rng.choice(["ka", "sim"]), f"{verb}re", "VERB")
        noun_phrase = [rng.choice([[article], [("de", "de", "ADP"), article]])]
        noun_phrase += [[(noun + rng.choice(["", "ka", "kan"]), noun, "NOUN")]]
        noun_phrase += [[("vb.", "vb.", "X")]] * (rng.random() < 0.2)
        verb_phrase = [[("mi", "mi", "PRON")], rng.choice([[verb_word], [verb_word, clitic]])]
        tokens = [*chain(*rng.sample([noun_phrase, verb_phrase], 2)), [(".", ".", "PUNCT")]]
        tokens[0][0] = (tokens[0][0][0].capitalize(), *tokens[0][0][1:])
        word_id = 1
        for words in tokens:
            misc = "SpaceAfter=No" if words is tokens[-2] else "_"
            if len(words) > 1:
                lines.append(format_row(f"{word_id}-{word_id + 1}", words[0][0] + words[1][0], misc=misc))
            for word in words:
                lines.append(format_row(word_id, *word, misc=misc if len(words) == 1 else "_"))
                word_id += 1
        lines.append("\n")
    return "".join(lines)


def generate_golden_files(directory, work_directory):
    """Write each model and its predictions to `directory`. The training data goes in `work_directory`."""
    text = toy.generate_treebank(300)
    treebank_path = write_file(work_directory / "toy.conllu", text)
    estonian_path = write_file(work_directory / "estonian.conllu", ESTONIAN_TREEBANK * 20)
    forms = get_column(text, 1)
    raw_path = write_file(work_directory / "raw.txt", " ".join(forms).replace(" . ", " .\n"))
    pairs = {
        *zip(forms, get_column(text), strict=True),
        *((f"{stem}ka", stem) for stem in toy.generate_stems(20, "common")),
    }
    table_path = write_file(
        work_directory / "forms.tsv", "".join(f"{form}\t{lemma}\n" for form, lemma in sorted(pairs))
    )

    train(treebank_path, directory / "ranker.lexlem", raw=raw_path, settings=SMALL_SETTINGS)
    # Training disables the generator for so regular a language, but its code path must be covered too.
    file = read_model_file(directory / "ranker.lexlem")
    file.write_json("blend.json", file.read_json("blend.json") | {"threshold": 1.0})
    file.save(directory / "ranker.lexlem")
    train(treebank_path, directory / "ranker-analogies.lexlem", raw=raw_path, settings=SMALL_SETTINGS)
    multiword_treebank = write_file(work_directory / "multiword.conllu", build_multiword_treebank(300))
    train(multiword_treebank, directory / "ranker-tokenizer.lexlem", settings=SMALL_SETTINGS)
    train(estonian_path, directory / "ranker-vabamorf.lexlem", candidates="vabamorf", settings=SMALL_SETTINGS)
    train(
        treebank_path,
        directory / "lexenlem.lexlem",
        arch="lexenlem",
        candidates="lexicon",
        settings=SMALL_SETTINGS,
    )
    for arch in ("frequency", "unsupervised"):
        train(raw_path, directory / f"{arch}.lexlem", arch=arch, candidates=table_path, input_format="words")
    for method in ("combined", "rnn", "svm"):
        raw_paths = [] if method == "rnn" else [raw_path]
        train_checker(treebank_path, directory / f"checker-{method}.lexlem", method=method, raw=raw_paths)
    for path in directory.glob("*.lexlem"):
        lines = ",\n".join(json.dumps(prediction, ensure_ascii=False) for prediction in get_predictions(path))
        write_file(path.with_suffix(".json"), f"[\n{lines}\n]\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with TemporaryDirectory() as work_directory:
        generate_golden_files(Path(sys.argv[1]), Path(work_directory))
