"""Trains models for the peers that have none. Each is cached until its data, options or version change."""

import sys
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import get_cache_path, log_progress, time_command, write_text

from lexlem_cli.formats.conllu import serialize_sentences
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.writing import open_atomic_output

UDPIPE_TAGGER_OPTIONS = (
    "models=1;templates=lemmatizer;iterations=4;use_lemma=1;provide_lemma=1;"
    "use_xpostag=0;provide_xpostag=0;use_feats=0;provide_feats=0"
)
# This is enough for the decoder to learn where a lemma ends, which determines its speed.
STANZA_SENTENCE_COUNT = 5000


def train_udpipe_lemmatizer(train_path: Path) -> Path:
    """Return the path of a UDPipe model that predicts only lemmas."""
    return _train_udpipe("et_edt.udpipe", train_path, None, "none", UDPIPE_TAGGER_OPTIONS)


def train_udpipe_tokenizer(train_path: Path) -> Path:
    """Return the path of a briefly trained UDPipe tokenizer, which is suitable only for timing."""
    return _train_udpipe("et_edt.tokenizer.udpipe", train_path, 3000, "epochs=2", "none")


def _train_udpipe(
    name: str, train_path: Path, max_sentence_count: int | None, tokenizer_options: str, tagger_options: str
) -> Path:
    model_path = get_cache_path(name, train_path, Path(__file__), version("ufal.udpipe"))
    if model_path.exists():
        return model_path
    from ufal import udpipe

    log_progress(f"Training {name}")
    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(serialize_sentences(islice(read_sentences(train_path), max_sentence_count)))
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.append(sentence)
    if not error.occurred():
        held_out = udpipe.Sentences()
        weights = udpipe.Trainer.train(
            "morphodita_parsito", sentences, held_out, tokenizer_options, tagger_options, "none", error
        )
    if error.occurred():
        sys.exit(error.message)
    with open_atomic_output(model_path) as stream:
        stream.write(weights)
    return model_path


def train_stanza_lemmatizer(train_path: Path) -> Path:
    """Return the path of a Stanza lemmatizer that is suitable only for timing.

    It has the default network after one short epoch, and a dictionary of the whole treebank.
    """
    model_path = get_cache_path("stanza/et_edt.pt", train_path, Path(__file__), version("stanza"))
    # Without this file, Stanza downloads the list of its own models.
    model_path.with_name("resources.json").write_text("{}")
    if model_path.exists():
        return model_path
    log_progress("Training Stanza's lemmatizer briefly")
    with TemporaryDirectory(dir=model_path.parent) as directory:

        def write_first_sentences(sentence_count: int | None) -> Path:
            text = serialize_sentences(islice(read_sentences(train_path), sentence_count))
            return write_text([text], Path(directory, f"{sentence_count}.conllu"))

        options = {
            "--train_file": write_first_sentences(STANZA_SENTENCE_COUNT),
            "--eval_file": write_first_sentences(50),
            "--secondary_file": write_first_sentences(None),
            "--secondary_rate": 0,  # The secondary file is used only for the dictionary.
            "--num_epoch": 1,
            "--log_step": 500,
            "--shorthand": "et_edt",
            "--save_dir": directory,
            "--save_name": model_path.name,
        }
        time_command(
            [
                sys.executable,
                "-m",
                "stanza.models.lemmatizer",
                *(f"{option}={value}" for option, value in options.items()),
            ]
        )
        Path(directory, model_path.name).replace(model_path)
    return model_path
