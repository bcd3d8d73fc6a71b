from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from lexlem_cli.commands import options
from lexlem_cli.commands.terminal import (
    TerminalReporter,
    print_json,
    print_table,
    print_to_stderr,
    show_progress,
    warn_of_analyser_failures,
)
from lexlem_cli.core.records import BLANK
from lexlem_cli.model_file.archive import locate_model
from lexlem_cli.streams.paths import STDOUT
from lexlem_cli.streams.writing import check_output_is_not_input, open_atomic_output
from lexlem_cli.tasks.audit.report import (
    CHECKER_THRESHOLD,
    FOLDS_THRESHOLD,
    MODEL_THRESHOLD,
    Audit,
    Context,
    Finding,
    Variant,
)

_EXCERPT_WINDOW_SIZE = 4  # words on each side of the reported word, in the table
_MAX_CELL_LENGTH = 100


@click.command()
@options.files_argument
@options.model_option
@click.option(
    "--checker",
    type=click.Path(),
    metavar="MODEL",
    help="Check each lemma without its sentence, with this model from train-checker.",
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="N",
    help="Audit a treebank with itself: split it into N folds, such as 5, and check each with a model that "
    "is trained on the others.",
)
@click.option(
    "--language", metavar="CODE", help="With --folds: the code of the treebank's language, such as hu."
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="With --folds: the number of models to train at a time.  [default: one per core]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="Report a lemma if the probability that it is wrong is at least this.  "
    f"[default: {MODEL_THRESHOLD}; {CHECKER_THRESHOLD} with --checker; {FOLDS_THRESHOLD} with --folds]",
)
@click.option(
    "--top", type=click.IntRange(0), default=50, help="The maximum number of rows in each table; 0 for all."
)
@click.option("--jsonl", is_flag=True, help="Print one JSON object for each finding instead of the tables.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Also write an HTML page for reviewing the findings. With -, print it instead of the tables.",
)
@options.ignore_tags_option
@options.trust_tags_option
@click.option(
    "--candidates",
    multiple=True,
    metavar="SOURCE",
    help="The Python function, as module:name, that the model was trained to take candidate lemmas from. "
    "With --folds, any source that train takes. Can be repeated.",
)
@options.device_option
@options.encoding_option
def audit(
    files: tuple[str, ...],
    model: str | None,
    checker: str | None,
    folds: int | None,
    language: str | None,
    jobs: int | None,
    threshold: float | None,
    top: int,
    jsonl: bool,
    html: str | None,
    ignore_tags: bool,
    trust_tags: bool,
    candidates: tuple[str, ...],
    device: Any,
    encoding: str,
) -> None:
    """List the lemmas that are probably wrong, by descending confidence.

    FILES are CoNLL-U with lemmas, from any tool or person. With --checker they may also be lists of lemma
    and UPOS, separated by a tab. They are never changed: `lexlem apply` writes the corrections.

    \b
    lexlem audit treebank.conllu --html report.html
    lexlem audit -m my.lexlem corpus.conllu --jsonl
    lexlem audit --folds 5 --language hu treebank.conllu
    lexlem audit --checker checker.lexlem lemmas.tsv
    """
    from lexlem_cli.architectures.checker.model import Checker
    from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
    from lexlem_cli.tasks.audit.auditing import audit_lemmas, check_lemmas
    from lexlem_cli.tasks.audit.page import render_page

    paths = options.get_input_paths(files, "lexlem audit treebank.conllu")
    if checker and (model or ignore_tags or trust_tags or candidates):
        raise click.UsageError(
            "--checker cannot be combined with -m, --candidates, --ignore-tags or --trust-tags"
        )
    if folds and (model or checker):
        raise click.UsageError("--folds trains its own models, so it cannot be combined with -m or --checker")
    if not folds and (language or jobs):
        raise click.UsageError("--language and --jobs need --folds")
    if ignore_tags and trust_tags:
        raise click.UsageError("choose one of --trust-tags and --ignore-tags")
    if jsonl and html == STDOUT:
        raise click.UsageError("--jsonl and --html - cannot share standard output; give --html a file name")
    if html:
        table_paths = [spec for spec in candidates if Path(spec).is_file()]
        check_output_is_not_input(html, [*paths, *table_paths, locate_model(checker or model)])
    if threshold is None:
        threshold = CHECKER_THRESHOLD if checker else FOLDS_THRESHOLD if folds else MODEL_THRESHOLD
    with (
        open_atomic_output(html) if html else nullcontext() as page_file,
        show_progress("words", show=not folds) as progress,
    ):
        if folds:
            from lexlem_cli.tasks.audit.folds import audit_folds

            result = audit_folds(
                paths,
                folds,
                candidates=candidates,
                language=language,
                threshold=threshold,
                ignore_tags=ignore_tags,
                trust_tags=trust_tags,
                device=device,
                jobs=jobs,
                encoding=encoding,
                reporter=TerminalReporter(),
            )
        elif checker:
            result = check_lemmas(
                paths, Checker.load(checker), threshold=threshold, encoding=encoding, progress=progress
            )
        else:
            lemmatizer = Lemmatizer.load(model, device=device, candidates=candidates, trust_tags=trust_tags)
            result = audit_lemmas(
                paths,
                lemmatizer,
                threshold=threshold,
                ignore_tags=ignore_tags,
                only_estonian=model is None,
                encoding=encoding,
                progress=progress,
            )
            warn_of_analyser_failures(lemmatizer.analyser_failure_count)
        if page_file:
            model_name = (
                checker
                or model
                or (f"{folds}-fold cross-validation" if folds else "the bundled Estonian model")
            )
            page_file.write(render_page(result, model_name).encode(errors="replace"))
    if jsonl:
        for finding in result.findings:
            print_json(finding.to_dict())
    elif not result.word_count or html == STDOUT:
        print_to_stderr(result.format_summary())
    else:
        if result.findings:
            _print_findings(result, top or None)
        if result.inconsistencies:
            _print_inconsistencies(result, top or None)
        click.echo(result.format_summary())


def _print_findings(result: Audit, max_row_count: int | None) -> None:
    groups = result.group_findings()
    rows = [_build_finding_row(result, group) for group in groups[:max_row_count]]
    # Omit empty columns: a checker has no suggestions, a lemma list no sentences, and some files no tags.
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    cells = [[_truncate_cell(row[header]) for header in headers] for row in rows]
    print_table(
        _format_title("Suspect lemmas", len(rows), len(groups)),
        headers,
        cells,
        right_aligned_columns=[0, 1, 2],
    )


def _build_finding_row(result: Audit, group: list[Finding]) -> dict[str, str]:
    """Return {header: cell} for a group of findings, from the one with the highest confidence."""
    finding = group[0]
    before, word, after = finding.place.context
    excerpt = Context(before[-_EXCERPT_WINDOW_SIZE:], f"[{word}]", after[:_EXCERPT_WINDOW_SIZE])
    return {
        "line": result.format_location(finding.place),
        "conf.": f"{finding.confidence:.2f}",
        "times": f"{len(group):,}",
        "form": finding.form,
        "lemma": finding.lemma,
        "UPOS": finding.upos.removeprefix(BLANK),
        "suggestion": finding.suggestion or "",
        "class": finding.fault.label,
        "sentence": str(excerpt) if before or after else "",
    }


def _print_inconsistencies(result: Audit, max_row_count: int | None) -> None:
    def format_variant(variant: Variant) -> str:
        location = result.format_location(variant.first_location)
        return f"{_truncate_cell(variant.lemma)} ×{variant.times} (line {location})"

    rows = [
        (
            _truncate_cell(inconsistency.word),
            inconsistency.upos.removeprefix(BLANK),
            _truncate_cell(inconsistency.criterion),
            ", ".join(map(format_variant, inconsistency.variants)),
        )
        for inconsistency in result.inconsistencies[:max_row_count]
    ]
    title = _format_title("Words lemmatized in several ways", len(rows), len(result.inconsistencies))
    print_table(title, ["word", "UPOS", "in common", "lemmas"], rows)


def _format_title(name: str, shown_count: int, total_count: int) -> str:
    if shown_count == total_count:
        return name
    return f"{name}: {shown_count:,} of {total_count:,} rows (--top 0 or --html gives all)"


def _truncate_cell(text: str) -> str:
    return text if len(text) <= _MAX_CELL_LENGTH else text[:_MAX_CELL_LENGTH] + "…"
