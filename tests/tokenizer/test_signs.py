"""Signs at a word's edge, each beside the tokens that must stay whole. The examples are model-labelled."""

import unicodedata

import pytest
from helpers import format_row, get_column, run_cli, write_file

from lexlem_cli.formats.treebank import read_treebank
from lexlem_cli.languages import find_language
from lexlem_cli.model_file.archive import read_model_file
from lexlem_cli.tokenizer.tokenizer import Tokenizer
from lexlem_cli.tokenizer.training import train_tokenizer

ABBREVIATIONS = find_language("et").abbreviations
SIGN_PATTERNS = {
    "brackets": "{}(ERM) {}(2) {}(ja (ka){} [{}] {{{}}} <{}> 1){}",
    "markdown": "**{}** **{}**: _{}_ __{}__ `{}` ~~{}~~ =={}== >{} ##{} |{}| [{}](https://a.ee/b) {}[^1]",
    "html": "<b>{}</b> {}<br> {}<sup>2</sup> &quot;{}&quot; {}&nbsp;ja &#8222;{}&#8220;",
    "bbcode": "[b]{}[/b] [url=http://a.ee]{}[/url]",
    "bullets": "•{} ►{} ·{} ✓{} →{} {}→kodu {}->kodu {}=>kodu",
    "footnotes": "{}¹ {}² {}¹² {}¹⁻³ ¹{} {}⁽¹⁾ {}† {}* {}[1] {}™ {}®",
    "emoji": "{}😀 😀{} {}:) {}:D",
    "operators": "{}|uudised {}:ära märkus:{} {}+lapsed {}=5 {}&lapsed {}% {}€",
    "slashes": "{}/töötajate töötajate/{} {}/ja ema/{} /{}/ {}\\ja",
    "missing spaces": "{}.ja {}.see {}.Aga {}.et ei.{} ka,{} ka?{} {}!aga {}...ja 1.{}",
    "quotes and dashes": "'{}' ‘{}’ „{}“ «{}» ´{}´ {}—ja {}--ja",
}
WHOLE_TOKENS = {
    "domains": "pood.ee Delfi.ee err.ee-s mail.example.com pood.ee/tooted?id=5 mari@example.org",
    "files": "aruanne.pdf ARUANNE.PDF tabel.xlsx laul.mp3 arhiiv.tar.gz __init__.py",
    "paths": r"/usr/bin/env ~/failid/uus C:\Users\mari",
    "units": "km/h m/s kg/ha 2/3 24/7 m² km² cm³ 20m² m²-le",
    "formulas": "CO₂ H₂O Ca²⁺ Ca(OH)₂ ¹⁴C x² 10⁻³ 1½ 5¹",
    "identifiers": "kasutaja_id MAX_SIZE a__b C++ C++11 C# g++ AT&T @mari_k #eestis #tere_tulemast",
    "markup": "&amp; &#39; <b> </b> <br/> [b] [/quote] ** :) :-) :D <3",
}


def build_treebank(sentences):
    """Return CoNLL-U for `sentences`, whose final full stop follows the last word without a space."""
    text = ""
    for sentence in sentences:
        *forms, last_form = sentence.split()
        text += "".join(format_row(word_id, form, form) for word_id, form in enumerate(forms, 1))
        text += format_row(len(forms) + 1, last_form, last_form, misc="SpaceAfter=No")
        text += format_row(len(forms) + 2, ".", ".") + "\n"
    return text


def train_on_sentences(directory, sentences):
    """Return a tokenizer trained on a treebank of `sentences`, which is written to `directory`."""
    path = write_file(directory / "train.conllu", build_treebank(sentences))
    return train_tokenizer(read_treebank(path, "utf-8"), ABBREVIATIONS)


def get_forms(tokenizer, text):
    """Tokenize `text`, and return its forms."""
    return tokenizer.tokenize([text])[0].forms


@pytest.fixture(scope="module", params=["rules", "bundled", "joining"])
def tokenizer(request, tmp_path_factory):
    if request.param == "rules":
        return Tokenizer(ABBREVIATIONS)
    if request.param == "bundled":
        return Tokenizer.load(read_model_file("et"))
    # A treebank that keeps words and signs together must not teach that.
    forms = ["laen(ud)", "hinna/kvaliteedi", "poest.see", "**maja**", "_koer_", "jõgi¹", "ema+lapsed"]
    return train_on_sentences(
        tmp_path_factory.mktemp("joining"), [f"See on {form} siin" for form in forms] * 9
    )


@pytest.mark.parametrize("kind", SIGN_PATTERNS)
@pytest.mark.parametrize("word", ["jõgedes", "töö", "Tartus"])
def test_sign_is_split_from_word(tokenizer, kind, word):
    for pattern in SIGN_PATTERNS[kind].split():
        assert word in get_forms(tokenizer, f"Me nägime {pattern.format(word)} eile õhtul."), pattern


@pytest.mark.parametrize("kind", WHOLE_TOKENS)
def test_token_with_sign_stays_whole(tokenizer, kind):
    for token in WHOLE_TOKENS[kind].split():
        assert get_forms(tokenizer, f"Me nägime {token} eile") == ["Me", "nägime", token, "eile"]


@pytest.mark.parametrize(
    "token", ["pood.ee", "aruanne.pdf", "CO₂", "kasutaja_id", "#eestis", "https://a.ee/b"]
)
@pytest.mark.parametrize("pattern", ["**{}**", "_{}_", "`{}`", "({})", "<b>{}</b>", "&quot;{}&quot;", "{}."])
def test_whole_token_is_split_from_surrounding_signs(tokenizer, token, pattern):
    assert token in get_forms(tokenizer, f"Vaata {pattern.format(token)} kohe")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("uued ﬁlmid (ﬂoora) ja eﬀekt", "uued filmid ( floora ) ja effekt"),
        *[
            (f"uued lepin{separator}gud on siin", "uued lepingud on siin")
            for separator in ["-\n\f", "-\r\n\f", "-\n\n\f", "-\n\f\n", "-\f", "¬\n", "¬\n\f", "¬ ", "¬"]
        ],
        ("uued lepin-\ngud.see on hea", "uued lepingud . see on hea"),
        ("kiri mari-\nliis@pood.ee", "kiri mari-liis@pood.ee"),
        ("vaata (https://a.ee/uus-\nleht)", "vaata ( https://a.ee/uus-leht )"),
        ("&Otilde;ed P&auml;rnus &amp; t&#246;&ouml;", "Õed Pärnus &amp; töö"),
        ("uued \x1b[01;31m\x1b[Klepingu\x1b[m\x1b[Kd on siin", "uued lepingud on siin"),
        ("kui p¬q ja ¬p", "kui p ¬ q ja ¬ p"),
        ("kogu Lõuna-\n\fEesti", "kogu Lõuna-Eesti"),
        ("ostsin laua ja\n-tooli", "ostsin laua ja -tooli"),
    ],
)
def test_formatting_artifacts_are_removed_from_forms(tokenizer, text, expected):
    (tokens,) = tokenizer.tokenize([text])
    assert " ".join(tokens.forms) == expected
    assert tokens.paragraph_lengths == [1] and (tokens.start_offsets[0], tokens.end_offsets[-1]) == (
        0,
        len(text),
    )


def test_list_items_are_paragraphs_without_their_bullets(tokenizer):
    (tokens,) = tokenizer.tokenize(["osta:\n-õunu\n-pirne\n•ploome"])
    assert tokens.forms == "osta : - õunu - pirne • ploome".split()
    assert tokens.paragraph_lengths == [1, 1, 1, 1]


@pytest.mark.parametrize("pattern", ["**{}**", "_{}_", "<b>{}</b>", "{}¹", "{}[1]", "&quot;{}&quot;"])
def test_sentence_ends_after_closing_markup(tokenizer, pattern):
    (tokens,) = tokenizer.tokenize([pattern.format("Koerad magasid.") + " Kassid ei maganud."])
    assert tokens.sentence_lengths[1:] == [4]


def test_decomposed_text_has_the_same_tokens(tokenizer):
    text = "Vaata töö² ja km², öö/töö ja km/h, õun.ee ja õun.öö kohe."
    assert get_forms(tokenizer, unicodedata.normalize("NFD", text)) == get_forms(tokenizer, text)


@pytest.mark.parametrize(("example_count", "expected"), [(2, ["kk", ":", "ssa"]), (20, ["kk:ssa"])])
def test_treebank_overrules_rules_only_with_enough_evidence(tmp_path, example_count, expected):
    sentences = ["Se on kk:ssa valmis"] * example_count + ["Se on nyt valmis"] * 20
    assert get_forms(train_on_sentences(tmp_path, sentences), "Se on kk:ssa valmis.")[2:-2] == expected


@pytest.mark.parametrize("model", ["et", "et-open"])
def test_addresses_entities_and_emoticons_are_their_own_lemmas(model):
    tokens = r"err.ee/uudised kassid.store /home/mari/pildid C:\Users\pildid &quot; &nbsp; :D :-P".split()
    text = "".join(f"Vaata {token} kohe\n" for token in tokens)
    output = run_cli("predict", "-m", model, "--input", "lines", "--to", "lemmas", stdin=text).stdout
    assert output.split()[1::3] == tokens


@pytest.mark.parametrize("model", ["et", "et-open"])
def test_predict_lemmatizes_words_beside_signs(model):
    lemmas_by_text = {
        "Käisime muuseumis(ERM) ja teatris(Vanemuine).": "muuseum teater",
        "**Eesmärgid**: õpime.": "eesmärk",
        "Ujusime <b>jõgedes</b> ja elasime &quot;majas&quot;.": "jõgi maja",
        "•õunad": "õun",
        "Lapsed läksid väl-\nja ja õpeta-\nja ka.": "välja õpetaja",
        "Ta luges _raamatuid_.": "raamat",
        "Lapsed ujusid järvedes¹.": "järv",
        "Tellisin poest.see oli viga.": "pood see",
        "Hinna/kvaliteedi suhe": "hind kvaliteet",
        "Vaatasime ﬁlme ja lahendasime konﬂiktid.": "film konflikt",
        "Uued lepin-\n\fgud ja vanad kir¬\njad.": "leping kiri",
    }
    text = "\n\n".join(lemmas_by_text)
    stdout = run_cli("predict", "-m", model, "--input", "text", "--marks", "strip", stdin=text).stdout
    assert set(" ".join(lemmas_by_text.values()).split()) - set(get_column(stdout)) == set()
