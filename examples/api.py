"""Lemmatizes text, words, a stream of sentences and `conllu` objects from Python."""

from pathlib import Path

import conllu

from lexlem_cli import Lemmatizer

lemmatizer = Lemmatizer.load()

print(lemmatizer.lemmatize(["Lapsed", "ujusid", "jõgedes", "."]))

for word in lemmatizer.analyze_text("Ta joob lastekodus teed."):
    alternatives = [alternative.lemma for alternative in word.alternatives]
    confidence = f"{word.confidence:.2f}"
    print(word.start, word.end, word.form, word.lemma, word.parts, word.upos, confidence, alternatives)

for lemmas in lemmatizer.lemmatize_texts(["Päike paistab. Linnud laulavad.", None, "Sajab vihma!"]):
    print(lemmas)

for lemmas in lemmatizer.lemmatize_sentences(line.split() for line in ["Kassid magavad", "Koerad hauguvad"]):
    print(lemmas)

with Path(__file__).with_name("sample.conllu").open(encoding="utf-8") as file:
    for sentence in lemmatizer.lemmatize_tokenlists(conllu.parse_incr(file)):
        print([token["lemma"] for token in sentence])
