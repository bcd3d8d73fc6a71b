"""Converts between `conllu.TokenList` and lexlem's own sentences."""

from conllu import Token, TokenList
from conllu.serializer import serialize_field

from lexlem_cli.formats.conllu import ConlluSentence

_FIELDS = ("form", "lemma", "upos", "feats", "deprel")
_COLUMNS = {name.upper(): index for index, name in enumerate(_FIELDS)}


def convert_tokenlist(tokens: TokenList) -> ConlluSentence:
    """Return a sentence with a copy of the fields of `tokens` that lemmatization uses."""
    words = [[serialize_field(token.get(name)) for name in _FIELDS] for token in _get_words(tokens)]
    return ConlluSentence(words, words, _COLUMNS, "TokenList", 1)


def copy_lemmas(sentence: ConlluSentence, tokens: TokenList) -> TokenList:
    """Set the lemmas of `tokens` to those of `sentence`, and return `tokens`."""
    for token, lemma in zip(_get_words(tokens), sentence.get_column("LEMMA"), strict=True):
        token["lemma"] = lemma
    return tokens


def _get_words(tokens: TokenList) -> list[Token]:
    # The IDs of ranges and empty nodes are tuples.
    return [token for token in tokens if not isinstance(token.get("id"), tuple)]
