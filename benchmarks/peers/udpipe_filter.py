"""A CoNLL-U filter for UDPipe 1, which uses its C++ reader and writer. The argument is the model file."""

import sys

from ufal.udpipe import Model, Pipeline, ProcessingError

BLOCK_CHARACTER_COUNT = 1 << 18


def main(model_path: str) -> None:
    model = Model.load(model_path)
    if model is None:
        sys.exit(f"{model_path} is not a UDPipe model")
    pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.NONE, "conllu")
    error = ProcessingError()
    while block := sys.stdin.read(BLOCK_CHARACTER_COUNT):
        while not block.endswith("\n\n") and (line := sys.stdin.readline()):
            block += line
        sys.stdout.write(pipeline.process(block, error))
        if error.occurred():
            sys.exit(error.message)


if __name__ == "__main__":
    main(sys.argv[1])
