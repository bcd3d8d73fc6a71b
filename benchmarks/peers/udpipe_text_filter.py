"""Runs UDPipe 1 on text with one paragraph per line. The arguments are its lemma and tokenizer models."""

import sys

from ufal.udpipe import Model, OutputFormat, Sentence


def main(lemma_path: str, tokenizer_path: str) -> None:
    lemmatizer, tokenizer_model = Model.load(lemma_path), Model.load(tokenizer_path)
    tokenizer, writer = tokenizer_model.newTokenizer(Model.DEFAULT), OutputFormat.newConlluOutputFormat()
    sentence = Sentence()
    for line in sys.stdin:
        tokenizer.setText(line)
        while tokenizer.nextSentence(sentence):
            lemmatizer.tag(sentence, Model.DEFAULT)
            sys.stdout.write(writer.writeSentence(sentence))


if __name__ == "__main__":
    main(*sys.argv[1:])
