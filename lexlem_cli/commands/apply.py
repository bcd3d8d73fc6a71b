import click

from lexlem_cli.commands import options
from lexlem_cli.commands.terminal import print_to_stderr
from lexlem_cli.streams.paths import STDOUT

_MAX_LISTED_FORMS = 10


@click.command()
@click.argument("findings", type=options.INPUT_FILE)
@options.files_argument
@click.option("-o", "--output", type=click.Path(), help="Write to this file, not to standard output.")
@click.option("--output-dir", type=click.Path(), help="Write the corrected files into this directory.")
@click.option(
    "--force",
    is_flag=True,
    help="Correct the files in place. With -o or --output-dir, let an output replace its input or a "
    "different file in the output directory.",
)
@click.option(
    "--to",
    type=click.Choice(["conllu", "dictionary"]),
    default="conllu",
    help="Output format: the corrected files, or the decisions as a table for predict --dictionary.",
)
@options.encoding_option
def apply(
    findings: str,
    files: tuple[str, ...],
    output: str | None,
    output_dir: str | None,
    force: bool,
    to: str,
    encoding: str,
) -> None:
    """Write reviewed findings into the LEMMA column.

    FINDINGS is a file of the JSON lines that `audit --jsonl` prints or the audit page saves, which you may
    filter or edit; - is standard input. Each suggestion is written into LEMMA, and no other byte changes.
    FILES are the CoNLL-U files to correct, by default those that the findings name.

    \b
    lexlem apply decisions.jsonl -o corrected.conllu
    lexlem audit a.conllu --jsonl --threshold 0.99 | lexlem apply - --force
    lexlem apply decisions.jsonl --to dictionary -o dictionary.tsv
    """
    from lexlem_cli.tasks.apply.applying import apply_findings
    from lexlem_cli.tasks.apply.dictionary import write_dictionary

    if to == "dictionary":
        if files or output_dir is not None:
            raise click.UsageError("--to dictionary reads only FINDINGS, and writes to standard output or -o")
        dictionary_summary = write_dictionary(findings, STDOUT if output is None else output)
        omitted_forms = dictionary_summary.left_out
        examples = ", ".join(
            omitted_forms[:_MAX_LISTED_FORMS] + ["…"] * (len(omitted_forms) > _MAX_LISTED_FORMS)
        )
        _print_summary(
            f"Dictionary rows: {dictionary_summary.rows:,}.",
            {
                f"Forms left out because they were decided both ways ({examples})": len(omitted_forms),
                "Findings without a suggestion": dictionary_summary.undecided,
            },
        )
        return
    summary = apply_findings(findings, files, output, output_dir=output_dir, force=force, encoding=encoding)
    _print_summary(
        f"Lemmas changed: {summary.changed:,}.",
        {
            "Already as decided": summary.unchanged,
            "Findings without a suggestion": summary.undecided,
            "Findings for other files, not applied": summary.elsewhere,
        },
    )


def _print_summary(headline: str, counts: dict[str, int]) -> None:
    print_to_stderr(
        " ".join([headline, *(f"{label}: {count:,}." for label, count in counts.items() if count)])
    )
