"""A CoNLL-U filter for Stanza's lemmatizer. The argument is the model file. The input must have UPOS."""

import sys
from pathlib import Path

import stanza
from stanza.utils.conll import CoNLL


def main(model_path: Path) -> None:
    pipeline = stanza.Pipeline(
        "et",
        dir=str(model_path.parent),
        processors="lemma",
        lemma_model_path=str(model_path),
        lemma_pretagged=True,
        download_method=None,
        allow_unknown_language=True,
        verbose=False,
    )
    document = pipeline(CoNLL.conll2doc(input_str=sys.stdin.read()))
    sys.stdout.write(f"{document:C}\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
