"""A treebank of an invented language, in which `-ka` makes a plural noun or a past verb.

Nouns follow `la` and verbs follow `mi`, so only context tells the two readings of such a form apart.
"""

import random

from helpers import build_conllu


def generate_stems(count, seed):
    """Return `count` random stems of three to five syllables."""
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdglmnprstv" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=rng.randint(3, 5))) for _ in range(count)]


def generate_treebank(sentence_count=200, seed=0):
    """Return CoNLL-U text. Treebanks with different seeds share 20 stems and differ in the rest."""
    rng = random.Random(seed)
    vocabulary = generate_stems(20, "common") + generate_stems(sentence_count, seed)

    def generate_sentence():
        noun, verb = rng.choice(vocabulary), rng.choice(vocabulary)
        suffix, number = rng.choice([("", "Sing"), ("ka", "Plur"), ("kan", "Dual")])
        noun_phrase = f"la/la/DET {noun}{suffix}/{noun}/NOUN/Number={number}"
        suffix, tense = rng.choice([("ka", "Past"), ("sim", "Pres")])
        verb_phrase = f"mi/mi/PRON {verb}{suffix}/{verb}re/VERB/Tense={tense}"
        return " ".join(rng.sample([noun_phrase, verb_phrase], 2)) + " ././PUNCT"

    return build_conllu(*(generate_sentence() for _ in range(sentence_count)))
