"""The tokenizer, by rules and learned. The sentences are invented and model-labelled."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import Tag
from lexlem_cli.formats.paragraphs import PARAGRAPH_END, UP_TO_LAST_PARAGRAPH_END
from lexlem_cli.formats.treebank import SurfaceToken, TrainingSentence, read_treebank
from lexlem_cli.languages import find_language
from lexlem_cli.model_file.archive import ModelFile, ModelInfo
from lexlem_cli.tokenizer.atoms import find_atoms, hash_words, join_paragraphs
from lexlem_cli.tokenizer.classifier import (
    ATTRIBUTE_BY_STORED_NAME,
    AtomAttributes,
    FeatureHasher,
    WordProfiles,
)
from lexlem_cli.tokenizer.rules import apply_rules
from lexlem_cli.tokenizer.tokenizer import REVISION, Tokenizer
from lexlem_cli.tokenizer.training import train_tokenizer

ADDRESS = "https://example.org/a_(b)?x=1&y=2"
HEADING = "Valitsus kiitis heaks järgmise aasta eelarve põhikava"
ABBREVIATIONS = find_language("et").abbreviations


def parse_sentence(text):
    """`|` ends a token without a space, `~` is a space inside one, and `du=de+le` gives a token's words."""
    tokens = []
    for chunk in text.split():
        for position, token in enumerate(parts := chunk.replace("~", " ").split("|"), 1):
            form, _, words = token.partition("=")
            tokens.append(SurfaceToken(form, position == len(parts), tuple((words or form).split("+"))))
    forms = [word for token in tokens for word in token.words]
    return TrainingSentence(forms, forms, [Tag("X", "_")] * len(forms), tokens)


def format_tokens(tokens):
    """Return the forms with ` / ` between sentences, and `~` for a space inside a form."""
    spans = pairwise(accumulate(tokens.sentence_lengths, initial=0))
    return " / ".join(
        " ".join(form.replace(" ", "~") for form in tokens.forms[start:end]) for start, end in spans
    )


def tokenize_to_string(tokenizer, text):
    """Tokenize `text`, and return the result in the notation of `format_tokens`."""
    return format_tokens(tokenizer.tokenize([text])[0])


def store_tokenizer(tokenizer):
    """Return a new model file that contains `tokenizer`."""
    file = ModelFile(ModelInfo("ranker"))
    tokenizer.store(file)
    return file


NOUNS = "chat chien livre jardin train voisin marché village".split()
FRENCH = [
    parse_sentence(sentence.format(noun))
    for noun in NOUNS
    for sentence in (
        "Elle parle du=de+le {}|.",
        "Du=De+le {}|, il voit l'|arbre|.",
        "Il mange des {}s|.",
        "Voici la fin des=de+les {}s|.",
        "Il cite le chap. IV d'|un {}|.",
        "Virum {0}que={0}+que cano|.",
    )
]
RULE_TOKENIZER = Tokenizer(ABBREVIATIONS)
TOY_TOKENIZER = Tokenizer.load(store_tokenizer(train_tokenizer(FRENCH)))


@pytest.fixture(scope="module")
def estonian_tokenizer(data):
    sentences = [
        s for name in ("edt", "ewt") for s in read_treebank(data / f"et_{name}/dev.conllu.xz", "utf-8")
    ]
    return train_tokenizer(sentences, ABBREVIATIONS)


@pytest.fixture(params=["rules", "toy", "estonian"])
def any_tokenizer(request):
    return {"rules": Tokenizer(), "toy": TOY_TOKENIZER}.get(request.param) or request.getfixturevalue(
        "estonian_tokenizer"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ta on haig\xadlas", "Ta on haiglas"),
        ("uued lepin-\ngud ja lepin- \r\n  gud ja lepin\xad\ngud", "uued lepingud ja lepingud ja lepingud"),
        ("uus laste-\nja noortekodu", "uus laste- ja noortekodu"),
        ("kogu Lõuna-\nEesti ja e-\npost ja NATO-\nga", "kogu Lõuna-Eesti ja e-post ja NATO-ga"),
        ("Ta on õpeta-\nja, eks", "Ta on õpetaja , eks"),
        *[
            (
                f"Vaata {token} siin, ka {token}, ja ({token}) seal",
                f"Vaata {token} siin , ka {token} , ja ( {token} ) seal",
            )
            for token in [
                "§-s",
                "§-de",
                "10.–12.",
                "2/3",
                "C++",
                "m²",
                "#eestis",
                "@mari_k",
                "a.b@example.org",
            ]
        ],
        (f"Vaata {ADDRESS}, või www.example.org/a.", f"Vaata {ADDRESS} , või www.example.org/a ."),
        ("Osta õuna-, pirni- ja ploomimahla", "Osta õuna- , pirni- ja ploomimahla"),
        ("õuna-, pirni-", "õuna- , pirni-"),
        ("Kirjutas C++-is #tere-tulemast, @mari.k", "Kirjutas C++-is #tere-tulemast , @mari.k"),
        ("See maksab 5 €. Ostsin 20 m².", "See maksab 5 € . / Ostsin 20 m² ."),
        ("Sõitsin Põhja‐Eestisse ja Põhja‑Eestist", "Sõitsin Põhja‐Eestisse ja Põhja‑Eestist"),
        ("pere👨‍👩‍👧❤️ 🇪🇪🇫🇮 👍🏽 1️⃣ नमस्ते", "pere 👨‍👩‍👧 ❤️ 🇪🇪 🇫🇮 👍🏽 1️⃣ नमस्ते"),
        (f"{HEADING}\nKoerad magasid.", f"{HEADING} / Koerad magasid ."),
        (
            f"{HEADING}\r\nKoerad {'ja kassid ' * 6}\r\nmagasid.",
            f"{HEADING} / Koerad {'ja kassid ' * 6}magasid .",
        ),
        ("\ufeffO\u0303unad\x07on\u200bsiin\ufeff", "Õunad on siin"),
    ],
)
def test_every_tokenizer_applies_forced_rules(any_tokenizer, text, expected):
    assert tokenize_to_string(any_tokenizer, text) == expected


@pytest.mark.parametrize(("plain", "typeset"), ["-‐", "-‑", "'’"])
def test_typeset_hyphens_and_apostrophes_split_as_plain_ones(any_tokenizer, plain, typeset):
    text = "Nägin YouTube'ist Põhja-Eestit, l'arbre ja 5-6 'muud' maa- ja veeala."
    first, second = any_tokenizer.tokenize([text, text.replace(plain, typeset)])
    assert (first.start_offsets, first.end_offsets, first.sentence_lengths) == (
        second.start_offsets,
        second.end_offsets,
        second.sentence_lengths,
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("J. K. Tamm ostis 5. mail 10 000 e-raamatut.", "J. K. Tamm ostis 5. mail 10~000 e-raamatut ."),
        (
            "Hind on 3,5 või 3.5, nt. Tartus 5. Siis tõuseb.",
            "Hind on 3,5 või 3.5 , nt. Tartus 5 . / Siis tõuseb .",
        ),
        ("It's well-known... Yes?! No", "It's well-known ... / Yes ?! / No"),
        ('"Come!" she said. "No." Dr. Smith left.', '" Come ! " she said . / " No . " / Dr. Smith left .'),
        ("„Ei.“ Koerad jne. magasid.", "„ Ei . “ / Koerad jne. magasid ."),
        ("no capitals here. none at all", "no capitals here . / none at all"),
        ("Tore! :) Tule ka.Palun", "Tore ! :) / Tule ka . / Palun"),
        ("你好。世界テスト", "你 好 。 / 世 界 テスト"),
        ("1. Sissejuhatus\nSelle tekst\n\nveel", "1. Sissejuhatus / Selle tekst / veel"),
        (
            "A wrapped line, which was cut on the 5.\nmai, goes on and on, and on, as far as\nRome.",
            "A wrapped line , which was cut on the 5. mai , goes on and on , and on , as far as Rome .",
        ),
        ("long " * 30 + "\nline", "long " * 30 + "/ line"),
        ("one\r\rtwo\u2029three\rfour", "one / two / three four"),
    ],
)
def test_rule_tokenizer_splits_words_and_sentences(text, expected):
    assert tokenize_to_string(RULE_TOKENIZER, text) == expected


def test_training_learns_elision_abbreviations_and_multiword_tokens():
    text = "Du pont, il voit l’eau. Il mange des noix. Il cite le chap. IV. "
    text += "Voici la fin des noix. Virum armaque cano."
    (tokens,) = TOY_TOKENIZER.tokenize([text])
    assert format_tokens(tokens) == (
        "De le pont , il voit l’ eau . / Il mange des noix . / Il cite le chap. IV . / "
        "Voici la fin de les noix . / Virum arma que cano ."
    )
    assert list(tokens.multiword_tokens.values()) == [("Du", 2), ("des", 2), ("armaque", 2)]
    for word, (form, _) in tokens.multiword_tokens.items():
        assert {
            text[tokens.start_offsets[index] : tokens.end_offsets[index]] for index in (word, word + 1)
        } == {form}


def test_training_learns_spaces_inside_words_and_words_without_spaces():
    spaced = train_tokenizer([parse_sentence(f"Các học~sinh {verb} ở thành~phố .") for verb in NOUNS])
    assert tokenize_to_string(spaced, "Các học\nsinh ở thành  phố, đi.") == "Các học~sinh ở thành~phố , đi ."
    unspaced = train_tokenizer([parse_sentence(f"我们|{verb}|北京|。") for verb in "去爱看到离想"] * 3)
    assert tokenize_to_string(unspaced, "我们在北京。我们去。") == "我们 在 北京 。 / 我们 去 。"


def test_training_on_straight_quotes_generalizes_to_curly_quotes(estonian_tokenizer):
    text = 'Ta küsis: "Kuidas läheb?" Ma ei tea. "Hästi!" ütles ta. "Ei." Jah.'
    curly = re.sub('"(.*?)"', r"„\1“", text)
    assert tokenize_to_string(estonian_tokenizer, curly).replace("„", '"').replace(
        "“", '"'
    ) == tokenize_to_string(estonian_tokenizer, text)


@pytest.mark.parametrize("space", ["~", " "])
def test_a_number_with_spaces_is_split_as_the_treebank_splits_it(space):
    sentences = [
        parse_sentence(f"Il a {number}{space}000 {noun}s|.") for noun in NOUNS for number in (5, 10, 300)
    ]
    assert tokenize_to_string(train_tokenizer(sentences), "Il a 95 200 amis.") == f"Il a 95{space}200 amis ."


def test_training_without_space_after_returns_rule_tokenizer_that_knows_its_words():
    sentences = [parse_sentence("Koerad läksid välja ."), parse_sentence("Kassid ka välja .")]
    file = store_tokenizer(train_tokenizer(sentences))
    assert list(file.parts) == ["tokenizer/settings.json"]
    assert tokenize_to_string(Tokenizer.load(file), "Koerad, väl-\nja siit.") == "Koerad , välja siit ."


def test_training_is_deterministic_and_storage_round_trips():
    assert store_tokenizer(train_tokenizer(FRENCH)).parts == store_tokenizer(TOY_TOKENIZER).parts


@pytest.mark.parametrize(("key", "value"), [("revision", 99), ("features", ["mood-1"])])
def test_load_rejects_newer_tokenizer(key, value):
    file = store_tokenizer(TOY_TOKENIZER)
    file.write_json("tokenizer/settings.json", file.read_json("tokenizer/settings.json") | {key: value})
    with pytest.raises(LexlemError, match="upgrade lexlem"):
        Tokenizer.load(file)


FRAGMENTS = [*"\n\n\n  .,!-\"'()@#/§\r\t\x00\xad\ufeff\u0303\u200d\u2028😀🇪你。²_*<&¬\fﬁ"]
FRAGMENTS += [
    "\r\n",
    "du",
    "Tere",
    "õunad",
    "magasid.",
    "ja",
    "10",
    "000",
    "www.",
    ".ee",
    "sõna-\n",
    "a",
    "J",
    "sõna " * 9,
    HEADING,
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=40).map("".join)
tokenizers = st.sampled_from([RULE_TOKENIZER, TOY_TOKENIZER])


def extract_letters(text):
    """Return the characters that forms must keep. They may lose ¬, which can be an optional hyphen."""
    decomposed = unicodedata.normalize("NFKD", text).replace("¬", "")
    return [char for char in decomposed if unicodedata.category(char)[0] in "LNS"]


@given(tokenizers, st.lists(texts, max_size=3))
def test_tokens_cover_their_own_text_in_order(tokenizer, batch):
    for text, tokens in zip(batch, tokenizer.tokenize(batch), strict=True):
        assert [tokens] == tokenizer.tokenize([text])
        assert sum(tokens.sentence_lengths) == len(tokens.forms) and sum(tokens.paragraph_lengths) == len(
            tokens.sentence_lengths
        )
        assert all(tokens.sentence_lengths) and all(tokens.paragraph_lengths)
        spans = list(dict.fromkeys(zip(tokens.start_offsets, tokens.end_offsets, strict=True)))
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
        assert extract_letters("".join(text[start:end] for start, end in spans)) == extract_letters(text)
        for form, start, end in zip(tokens.forms, tokens.start_offsets, tokens.end_offsets, strict=True):
            assert form and form == " ".join(form.split()) == unicodedata.normalize("NFC", form)
            assert "\xad" not in form and (
                tokens.multiword_tokens or extract_letters(form) == extract_letters(text[start:end])
            )


@given(tokenizers, texts, st.integers(1, 20))
def test_stream_result_is_independent_of_chunk_size(tokenizer, text, chunk_size):
    blocks, pending = [], ""
    for start in range(0, len(text), chunk_size):
        pending += text[start : start + chunk_size]
        if match := UP_TO_LAST_PARAGRAPH_END.match(pending):
            blocks.append(match[0])
            pending = pending[match.end() :]
    assert set(accumulate(map(len, blocks))) <= {match.end() for match in PARAGRAPH_END.finditer(text)}
    (whole,), parts = tokenizer.tokenize([text]), tokenizer.tokenize([*blocks, pending])
    for field in "forms", "sentence_lengths", "paragraph_lengths":
        assert getattr(whole, field) == [value for part in parts for value in getattr(part, field)]


def test_result_is_independent_of_line_ends_and_normal_form(any_tokenizer):
    text = f"{HEADING}\nÕ. Šmidt sõi öösel õunu jms. Tänä-\nöö möödus.\n\nÄra söö, hr. Öö! 한국어"
    variants = [text.replace("\n", "\r\n"), unicodedata.normalize("NFD", text), "\ufeff" + text]
    assert {tokenize_to_string(any_tokenizer, variant) for variant in variants} == {
        tokenize_to_string(any_tokenizer, text)
    }


def test_tokenizer_is_thread_safe():
    batch = [f"Il parle du {chr(0x4E00 + number)} chat. " * 20 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(
            pool.map(lambda text: TOY_TOKENIZER.tokenize([text])[0], batch)
        ) == TOY_TOKENIZER.tokenize(batch)


def test_revision_matches_feature_checksums():
    text = f'„Õ. Šmidt jt. (nt. 10 000-ni; 3,5%) 5. mail!“ {ADDRESS} "EL-is" jne... 你好。😀 :) #a C++ §-s'
    atoms = find_atoms(join_paragraphs([text]), RULE_TOKENIZER.abbreviation_hashes)
    words = hash_words(["mail", "šmidt"])
    attributes = AtomAttributes(
        atoms, apply_rules(atoms), WordProfiles(words, np.array([2, 6]), np.array([1, 2]))
    )
    hasher = FeatureHasher([f"{name}-1 {name}+2" for name in sorted(ATTRIBUTE_BY_STORED_NAME)])
    weight_indices = hasher.bind_attributes(attributes)(attributes.compute_inner_gap_mask().nonzero()[0])
    checksums = weight_indices.sum(), attributes.compute_gap_types().sum()
    assert (REVISION, *map(int, checksums)) == (2, 536960079, 271667)
