"""A CoNLL-U filter for simplemma, which looks up each form without its context."""

from functools import cache, partial

import simplemma
from streaming import fill_lemmas

if __name__ == "__main__":
    get_lemma = cache(partial(simplemma.lemmatize, lang="et"))
    fill_lemmas(lambda forms: map(get_lemma, forms))
