"""Converts Vabamorf's tags to UPOS and FEATS.

The word lists and features are those of the guidelines: https://universaldependencies.org/et/ and, in more
detail, UDdok2026.md in https://github.com/EstSyntax/EstUD.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import remove_all_marks


class AnalyzedWord(NamedTuple):
    """A form with one analysis, in Vabamorf's tag set."""

    form: str
    lemma: str
    pos: str
    inflection: str = ""  # such as `sg g` or `neg ks`
    is_guessed: bool = False
    is_reliable: bool = True  # whether the lemma is used as a training label

    @property
    def case(self) -> str:
        return _CASES.get(self.inflection.rpartition(" ")[2], "") if self.pos != "V" else ""

    @property
    def is_finite(self) -> bool:
        return self.pos == "V" and self.inflection not in _NON_FINITE_FEATURES


def _parse_table(text: str) -> dict[str, str]:
    """Return {key: value} for lines of the form `value: key key`."""
    rows = (line.strip().split(": ") for line in text.strip().splitlines())
    return {key: value for value, keys in rows for key in keys.split()}


_CASES = dict(
    zip(
        "n g p adt ill in el all ad abl tr ter es ab kom".split(),
        "Nom Gen Par Add Ill Ine Ela All Ade Abl Tra Ter Ess Abe Com".split(),
        strict=True,
    )
)
_NON_FINITE_FEATURES = _parse_table("""
    VerbForm=Inf: da
    VerbForm=Conv: des
    Case=Ill VerbForm=Sup Voice=Act: ma
    Case=Ine VerbForm=Sup Voice=Act: mas
    Case=Ela VerbForm=Sup Voice=Act: mast
    Case=Tra VerbForm=Sup Voice=Act: maks
    Case=Abe VerbForm=Sup Voice=Act: mata
    Case=Ill VerbForm=Sup Voice=Pass: tama
    Tense=Past VerbForm=Part Voice=Act: nud
    Tense=Past VerbForm=Part Voice=Pass: tud
    Tense=Pres VerbForm=Part Voice=Act: v
    Tense=Pres VerbForm=Part Voice=Pass: tav
""")
_FINITE_FEATURES = _parse_table("""
    Mood=Ind Tense=Pres Voice=Act: n d b me te vad o
    Mood=Ind Tense=Past Voice=Act: sin sid s sime site nud
    Mood=Cnd Tense=Pres Voice=Act: ksin ksid ks ksime ksite
    Mood=Cnd Tense=Past Voice=Act: nuksin nuksid nuks nuksime nuksite
    Mood=Imp Tense=Pres Voice=Act: gu gem ge
    Mood=Qot Tense=Pres Voice=Act: vat
    Mood=Qot Tense=Past Voice=Act: nuvat
    Mood=Ind Tense=Pres Voice=Pass: takse ta
    Mood=Ind Tense=Past Voice=Pass: ti tud
    Mood=Cnd Tense=Pres Voice=Pass: taks
    Mood=Cnd Tense=Past Voice=Pass: tuks
    Mood=Imp Tense=Pres Voice=Pass: tagu
    Mood=Qot Tense=Pres Voice=Pass: tavat
""")
_PERSON_FEATURES = _parse_table("""
    Number=Sing Person=1: n sin ksin nuksin
    Number=Sing Person=2: d
    Number=Sing Person=3: b s gu
    Number=Plur Person=1: me sime ksime nuksime gem
    Number=Plur Person=2: te site ksite nuksite ge
    Number=Plur Person=3: vad sid ksid nuksid
""")
_CONNEGATIVE_ENDINGS = frozenset("o nud tud ta ks nuks taks vat ge gu gem".split())
# A modal verb is an auxiliary if its clause has a verb with this ending.
_COMPLEMENT_ENDING_BY_MODAL = _parse_table("""
    da: saama võima tohtima
    ma: pidama
    vat: näima paistma tunduma
""")
_PRONOUN_FEATURES = _parse_table("""
    Person=1 PronType=Prs: mina
    Person=2 PronType=Prs: sina
    Person=3 PronType=Prs: tema
    Poss=Yes PronType=Prs: oma omaenese
    PronType=Prs Reflex=Yes: ise iseenese
    PronType=Rcp: üksteise teineteise
    PronType=Int,Rel: kes mis kumb missugune milline mitmes
    PronType=Tot: kõik iga kogu mõlema
    PronType=Dem: see too seesama toosama sama teine selline niisugune samasugune seesugune säärane taoline
""")
_PRO_ADJECTIVE_SUFFIXES = ("sugune", "lline", "säärane", "taoline")
_DETERMINERS = frozenset(
    "see too seesama toosama sama teine iga kõik kogu üks ükski mingi muu mõni mitu mõlema palju".split()
)
_COORDINATORS = frozenset("aga ega ehk elik ent ja kuid ning vaid või".split())
_SUBORDINATORS = frozenset("ehkki et justkui kui kuigi kuna kuni nagu otsekui selmet sest".split())
_PREPOSITIONS = frozenset("enne ilma keset piki tänu kuni üle".split())
_ADVERBIAL_ABBREVIATIONS = frozenset("jne jm jms jt nt vm vms st s.t sh ca u".split())
_DEGREES = {"A": "Pos", "C": "Cmp", "U": "Sup"}
_UPOS_BY_POS = {"D": "ADV", "X": "ADV", "G": "ADJ", "I": "INTJ", "S": "NOUN", "H": "PROPN"}
_PARTICIPLE_PATTERN = re.compile(r"(?:(nud)|([td]ud)|((?:=|[td]a|[ie])[td]av)|([aeiu=]v)|(mata))$")
_SYMBOL_PATTERN = re.compile(r"[%§€$&+=<>°×*@#]")
NOMINAL_POS_TAGS = frozenset("SHACUPNOYG")


def iter_ud_tags(words: Sequence[AnalyzedWord]) -> Iterator[Tag]:
    """Yield the UPOS and FEATS of each word of the sentence `words`."""
    for index in range(len(words)):
        upos, features = _tag_word(words, index)
        yield Tag(upos, "|".join(sorted(features.split(), key=str.lower)) or BLANK)


def get_clause_context(
    words: Sequence[AnalyzedWord], index: int
) -> tuple[list[AnalyzedWord], list[AnalyzedWord]]:
    """Return the words before and after `index`, nearest first, up to punctuation that may end a clause."""

    def is_in_clause(word: AnalyzedWord) -> bool:
        return word.form not in ",;:.!?()–"

    return [*takewhile(is_in_clause, reversed(words[:index]))], [*takewhile(is_in_clause, words[index + 1 :])]


def _tag_word(words: Sequence[AnalyzedWord], index: int) -> tuple[str, str]:
    """Return the UPOS and the space-separated features of `words[index]`."""
    word = words[index]
    lemma = remove_all_marks(word.lemma)
    if not any(map(str.isalnum, word.form)):
        return "SYM" if _SYMBOL_PATTERN.match(word.form) else "PUNCT", ""
    if word.pos == "V":
        return _tag_verb(word, *get_clause_context(words, index))
    if word.pos in "JD" and lemma in _SUBORDINATORS:
        return "SCONJ", ""
    if word.pos in "JD" and lemma in ("mitte", "ega"):
        return "CCONJ" if word.pos == "J" else "ADV", "Polarity=Neg"
    if word.pos == "J":
        # `aga` is a conjunction only at the start of a clause. Elsewhere it is a particle.
        is_particle = lemma == "aga" and get_clause_context(words, index)[0]
        return "CCONJ" if lemma in _COORDINATORS and not is_particle else "ADV", ""
    if word.pos == "K":
        # A postposition follows its noun, which is in the genitive or, for a few, in a local case.
        previous_word = words[index - 1] if index else word
        is_postposition = (
            previous_word.pos in NOMINAL_POS_TAGS
            and previous_word.case != "Nom"
            and lemma not in _PREPOSITIONS
        )
        return "ADP", "AdpType=Post" if is_postposition else "AdpType=Prep"
    return _tag_nominal(word, lemma, words[index + 1 : index + 2])


def _tag_nominal(word: AnalyzedWord, lemma: str, following: Sequence[AnalyzedWord]) -> tuple[str, str]:
    number = "Plur" if word.inflection.startswith("pl") else "Sing"
    features = f"Case={word.case} Number={number} " if word.case else ""
    # A determiner is always an attribute: `see maja on suur`, but not `see on suur maja`.
    is_attribute = bool(following) and has_agreement(word, following[0])
    if word.pos == "P" or (lemma in ("üks", "teine", "kogu") and word.pos != "S" and is_attribute):
        features += _PRONOUN_FEATURES.get(lemma, "PronType=Ind")
        is_adjective = lemma.endswith(_PRO_ADJECTIVE_SUFFIXES)
        if is_attribute and (is_adjective or lemma in _DETERMINERS):
            return "DET", features
        return "ADJ" if is_adjective else "PRON", features
    if word.pos in "NO":
        number_form = "Digit" if lemma[0].isdigit() else "Roman" if lemma.isupper() else "Word"
        upos, number_type = ("NUM", "Card") if word.pos == "N" else ("ADJ", "Ord")
        return "SYM" if "%" in lemma else upos, f"{features}NumForm={number_form} NumType={number_type}"
    if word.pos in _DEGREES:
        return "ADJ", f"{features}Degree={_DEGREES[word.pos]} {_get_participle_features(word)}"
    if word.pos == "Y":
        # An abbreviation has the UPOS of its expansion. A capitalized one is usually a name.
        if _SYMBOL_PATTERN.match(lemma):
            return "SYM", features
        upos = "ADV" if lemma in _ADVERBIAL_ABBREVIATIONS else "PROPN" if lemma[0].isupper() else "NOUN"
        return upos, features + "Abbr=Yes"
    return _UPOS_BY_POS.get(word.pos, BLANK), features + "Hyph=Yes" * word.form.endswith("-")


def has_agreement(attribute: AnalyzedWord, head: AnalyzedWord) -> bool:
    """Return whether `attribute` agrees with `head` in number and case.

    An attribute is in the genitive if its head is in the terminative, essive, abessive or comitative.
    """
    if head.pos not in "SACUHO":
        return False
    if attribute.lemma == "kogu" or {attribute.case, head.case} == {"Ill", "Add"}:  # `kogu` never inflects.
        return True
    if head.inflection[:2] != attribute.inflection[:2] and attribute.lemma != "kõik":
        return False
    return attribute.case == ("Gen" if head.case in ("Ter", "Ess", "Abe", "Com") else head.case)


def _get_participle_features(word: AnalyzedWord) -> str:
    """Return the verbal features of the adjective `word` if it is a participle, or else an empty string."""
    match = _PARTICIPLE_PATTERN.search(word.lemma)
    if not match or not match.lastindex:
        return ""
    ending = ("nud", "tud", "tav", "v", "mata")[match.lastindex - 1]
    return "" if ending == "mata" and word.case else _NON_FINITE_FEATURES[ending]


def _tag_verb(
    word: AnalyzedWord, preceding: Sequence[AnalyzedWord], following: Sequence[AnalyzedWord]
) -> tuple[str, str]:
    """Return the UPOS and features of the verb `word`, given the other words of its clause, nearest first."""
    if word.lemma == "ei":
        return "AUX", "Polarity=Neg"
    verb_endings = {other.inflection for other in (*preceding, *following) if other.pos == "V"}
    # `olema` is always tagged AUX: as a copula it is one too, so only existential uses are exceptions.
    is_auxiliary = (
        word.lemma in ("olema", "ära", "võima", "tohtima")
        or _COMPLEMENT_ENDING_BY_MODAL.get(word.lemma) in verb_endings
    )
    ending = word.inflection.removeprefix("neg ")
    is_negated = any(other.lemma == "ei" for other in preceding[:1]) or any(
        other.lemma == "ära" and other.pos == "V" for other in preceding
    )
    if ending != word.inflection:
        features = "Polarity=Neg "
    elif ending in _CONNEGATIVE_ENDINGS and (
        is_negated or any(other.lemma == "ega" for other in preceding[:2])
    ):
        features = "Connegative=Yes "
    elif ending in _NON_FINITE_FEATURES:
        return "AUX" if is_auxiliary else "VERB", _NON_FINITE_FEATURES[ending]
    else:
        features = ""
    is_prohibition = word.lemma == "ära" or (is_negated and preceding[0].lemma != "ei")
    if ending == "o" and (
        is_prohibition or not features
    ):  # The bare stem is an imperative, except after `ei`.
        features += "Mood=Imp Number=Sing Person=2 Tense=Pres Voice=Act"
    else:
        is_second_person = ending.endswith("sid") and any(
            other.lemma == "sina" and other.case == "Nom" for other in preceding
        )
        subject = next((other for other in (*preceding, *following) if other.case == "Nom"), word)
        is_plural = word.form.lower() == "on" and subject.inflection.startswith("pl")
        person = "d" if is_second_person else "vad" if is_plural else ending  # Some endings are ambiguous.
        features += f"{_FINITE_FEATURES.get(ending, '')} {_PERSON_FEATURES.get(person, '')}"
    return "AUX" if is_auxiliary else "VERB", f"{features} VerbForm=Fin"
