"""Converts decisions into a user dictionary, so that they apply to other text too."""

from collections import defaultdict
from dataclasses import dataclass, field

from lexlem_cli.core.records import BLANK, UPOS_TAGS
from lexlem_cli.formats.tsv import format_table_row
from lexlem_cli.lemmatizer.dictionary import get_lookup_key, is_match
from lexlem_cli.streams.paths import STDOUT, StrPath
from lexlem_cli.streams.writing import check_output_is_not_input, open_atomic_output
from lexlem_cli.tasks.apply.applying import Findings, get_findings_paths, load_decisions


@dataclass
class DictionarySummary:
    """What `write_dictionary` wrote and omitted."""

    rows: int = 0
    left_out: list[str] = field(default_factory=list)  # the forms with conflicting decisions
    undecided: int = 0  # findings without a suggestion


def write_dictionary(findings: Findings, output: StrPath = STDOUT) -> DictionarySummary:
    """Write `findings` to `output` as a table of form, lemma and UPOS, omitting forms with several lemmas."""
    check_output_is_not_input(output, get_findings_paths(findings))
    summary = DictionarySummary()
    lemmas_by_form, tags_by_form = defaultdict(set), defaultdict(set)
    for decision in load_decisions(findings):
        if decision.suggestion in (None, BLANK):
            summary.undecided += 1
        else:
            lemmas_by_form[decision.form].add(decision.suggestion)
            tags_by_form[decision.form].add(decision.upos if decision.upos in UPOS_TAGS else BLANK)
    conflicting_forms = defaultdict(list)  # by lookup key
    for form, lemmas in lemmas_by_form.items():
        if len(lemmas) > 1:
            conflicting_forms[get_lookup_key(form)].append(form)
    rows = [("form", "lemma", "upos")]
    for form, lemmas in sorted(lemmas_by_form.items()):
        # A lower-case row would also match a capitalized form that has conflicting decisions.
        if any(is_match(form, other_form) for other_form in conflicting_forms.get(get_lookup_key(form), ())):
            summary.left_out.append(form)
        else:
            rows += [(form, str(*lemmas), upos) for upos in sorted(tags_by_form[form])]
    with open_atomic_output(output) as stream:
        stream.writelines(format_table_row(row).encode() for row in rows)
    summary.rows = len(rows) - 1
    return summary
