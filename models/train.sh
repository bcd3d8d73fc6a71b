#!/usr/bin/env bash
# Trains a bundled model. DATA is laid out as docs/accuracy.md describes; et-open reads only et_raw and names.
set -euo pipefail
usage="usage: models/train.sh et|et-open DATA"
name=${1:?$usage} data=${2:?$usage} here=$(dirname "$0")
raw_credit="Raw text: Riigi Teataja; Riigikogu Kantselei; Kristel Uiboaed and Tartu Public Library; \
Wikipedia's authors, Mozilla Common Voice, TartuNLP and Microsoft. Names: Universal Dependencies contributors"
options=(--candidates vabamorf --epochs 10 --device cpu --force -o "$here/$name.lexlem")
for setting in width=96 reaches=1,2,4,1 candidate_width=64 pruning=0.02 use_4_bits=true \
    batch_words=2500 learning_rate=0.007 weight_decay=1 tag_loss=1.2 ambiguous_tag_loss=7 \
    command_share=0.13 misspelt_share=0.05 markup_share=0.04 name_capital_bonus=2; do
    options+=(--set "ranker.$setting")
done
for text in general laws parliament fiction; do
    options+=(--raw "$data/et_raw/$text.txt.xz")
done
labels=$(mktemp -d)
trap 'rm -rf "$labels"' EXIT
python "$here/labelling/select_names.py" "$data" >"$labels/names.txt"
options+=(--names "$labels/names.txt")

case $name in
et)
    # The teacher is the `et` of release 0.2.0. Delete its tags to make them again.
    tags="$here/work/tagged.conllu.xz"
    mkdir -p "$here/work"
    if [ ! -e "$tags" ]; then
        git -C "$here" show ac3b64b:models/et.lexlem >"$labels/teacher.lexlem"
        python "$here/labelling/by_teacher.py" "$data" "$labels/teacher.lexlem" -o "$tags"
    fi
    lexlem train "$data"/et_e{dt,wt}/train.conllu.xz "$tags" --dev "$data/et_edt/dev.conllu.xz" \
        "${options[@]}" --set ranker.whole_name_bonus=0.3 --licence "CC BY-NC-SA 4.0" \
        --credit "UD Estonian-EDT and Estonian-EWT, University of Tartu: Kadri Muischnek, Kaili Müürisep, \
Tiina Puolakainen, Andriela Rääbis, Liisi Torga, Dage Särg and Sandra Eiche. $raw_credit. \
Tags of raw text: model-labelled by a teacher that learned from XLM-RoBERTa, by Alexis Conneau and others"
    ;;
et-open)
    python "$here/labelling/by_rules.py" "$data" -o "$labels"
    lexlem train "$labels/train.conllu" --dev "$labels/dev.conllu" "${options[@]}" \
        --set ranker.whole_name_bonus=0.8 --licence "CC BY-SA 4.0" \
        --credit "Model-labelled with Vabamorf, by Filosoft. $raw_credit"
    ;;
*) echo "$usage" >&2 && exit 2 ;;
esac
