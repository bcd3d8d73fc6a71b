"""Invented, model-labelled Estonian sentences that are scored as sets. Each has one word as form/lemma."""

DIFFICULT_SENTENCES = {
    # Inflected names that the analyser has to guess.
    "names": """
        Ta helistas Bassajevile/Bassajev .
        Minister Paeti/Paet sõnul on kõik hästi .
        Kuulasin Dvořákit/Dvořák .
        Kirjutasin eile Gorbunovile/Gorbunov .
        Treener rääkis pikalt Smirnoviga/Smirnov .
        Auhind anti Lindströmile/Lindström .
        Professor Hoffmanni/Hoffmann loeng jäi ära .
        Me sõitsime Ljubljanasse/Ljubljana .
        Konverents toimus Antwerpenis/Antwerpen .
        Ta ostis Kowalskilt/Kowalski vana auto .
        Publik ootas Janáčekit/Janáček .
        Kohus kuulas Abdullajevi/Abdullajev ära .
        Direktor Petrenkol/Petrenko polnud aega .
        Sõber saabus Marrakechist/Marrakech .
        Me kohtusime Johanssoniga/Johansson .
        Raamat räägib Nakamurast/Nakamura .
        Kapten Fergusoni/Ferguson laev uppus .
        Ta saatis kirja Müllerile/Müller .
        Pall veeres Rodriguezeni/Rodriguez .
        Kõik usaldasid Tarassovit/Tarassov .
        Tüdruk tantsis Virtaneniga/Virtanen .
        Arst Kuznetsovi/Kuznetsov vastuvõtt lõppes .
        Ajakirjanik küsis Schneiderilt/Schneider nõu .
        Nad elavad Trondheimis/Trondheim .
    """,
    # Derivations in -kond, whose genitive can be misread as a compound with `konn` (frog).
    "derivations": """
        Meie töökonna/töökond juht lahkus .
        Firma kliendikonna/kliendikond suurus kasvas .
        Ajalehe lugejaskonna/lugejaskond arv kahanes .
        Saate vaatajaskonna/vaatajaskond huvi rauges .
        Bändi fännkonna/fännkond rõõm oli suur .
        Poe ostjaskonna/ostjaskond maitse muutus .
        Kooli õpetajaskonna/õpetajaskond koosolek algas .
        Haigla arstkonna/arstkond arvamus on teada .
        Tehase juhtkonna/juhtkond otsus üllatas .
        Laeva reisijaskonna/reisijaskond mure kasvas .
        Raadio kuulajaskonna/kuulajaskond vanus tõusis .
        Partei valijaskonna/valijaskond toetus langes .
        Rakenduse kasutajaskonna/kasutajaskond kasv peatus .
        Klubi liikmeskonna/liikmeskond soov täideti .
        Kuninga kaaskonna/kaaskond hobused väsisid .
        Linna ametnikkonna/ametnikkond palk tõusis .
        Ajakirja autorkonna/autorkond koosseis muutus .
        Tema sõpruskonna/sõpruskond pidu kestis kaua .
        Riigi teadlaskonna/teadlaskond hääl jäi nõrgaks .
        Lehe tellijaskonna/tellijaskond suurus on saladus .
    """,
    # Forms that are one edit from a common word.
    "typos": """
        Meie keskond/keskkond on puhas .
        Ta luges huvitavat raamtut/raamat .
        Uus valitssus/valitsus astus ametisse .
        See on suur problem/probleem .
        Lapsed läksid hommikul koolli/kool .
        Ta õpib ülikolis/ülikool ajalugu .
        Me kohtume järgmisel nädlal/nädal .
        See oli raske küsimsu/küsimus .
        Paljud inimsed/inimene jäid koju .
        Ta ostis uue arvtui/arvuti .
        Eile kõneles presidnet/president rahvale .
        Mul on hea võimlaus/võimalus .
        Ta töötab suures ettevõtes/ettevõte .
        Kohale saabus politsie/politsei .
        See on täiseti/täiesti vale .
        Ma tahan sinuga rääkdia/rääkima .
        Katse tulemsu/tulemus oli hea .
        Ta helistas mulle telefonga/telefon .
        Me peame kiirseti/kiiresti lahkuma .
        Eesti majadnus/majandus kasvab .
    """,
}
DIFFICULT_SENTENCES = {name: text.strip().splitlines() for name, text in DIFFICULT_SENTENCES.items()}

# The word is form/lemma/UPOS, with the correct lemma and the UPOS of the form's other lemma.
WRONGLY_TAGGED = """
    Ma joon kuuma teed/tee/VERB .
    Ema keetis rohelist teed/tee/VERB .
    Me sõitsime mööda kitsast teed/tee/VERB .
    Mida sa homme teed/tegema/NOUN ?
    Sa teed/tegema/NOUN head tööd .
    Ta sai/saama/NOUN eile kirja .
    Poiss sai/saama/NOUN hea hinde .
    Laual on värske sai/sai/VERB .
    Ta tuli/tulema/NOUN hilja koju .
    Isa tuli/tulema/NOUN eile tagasi .
    Ahjus põleb suur tuli/tuli/VERB .
    Ma pean/pidama/NOUN koju minema .
    Ta raputas oma pead/pea/VERB .
    Sa pead/pidama/NOUN rohkem õppima .
    Ema viis/viima/NUM lapse kooli .
    Mul on viis/viis/VERB õuna .
    Ma joon/jooma/NOUN hommikul kohvi .
    Paberil on sirge joon/joon/VERB .
    Ma palun/paluma/NOUN sinult abi .
    Ta rääkis pika loo/lugu/VERB .
""".strip().splitlines()
