"""`lexlem info`."""

import click

from lexlem_cli.commands.options import json_option
from lexlem_cli.commands.terminal import print_json, print_table
from lexlem_cli.model_file.archive import locate_model, read_model_file


@click.command()
@click.argument("model", required=False, type=click.Path())
@json_option
def info(model: str | None, as_json: bool) -> None:
    """Show a model's training data, scores and licence.

    MODEL is a model file, or the bundled et (the default) or et-open. --json also prints its settings.
    """
    manifest = read_model_file(model).info
    if as_json:
        print_json(manifest)
        return
    path = locate_model(model)
    summary = [
        ("Kind", manifest.kind),
        ("Language", manifest.language or "not stated"),
        ("Candidates", ", ".join(manifest.sources) or "no analyser"),
        ("Size", f"{path.stat().st_size / 1e6:.1f} MB"),
        ("Made by", f"lexlem {manifest.lexlem_version}, model format {manifest.format_version}"),
        ("Licence", manifest.licence or "not stated; that of its training data applies"),
        ("Credit", manifest.credit or "not stated"),
    ]
    summary += [
        (key.capitalize(), manifest.settings[key])
        for key in ("method", "adapted from")
        if key in manifest.settings
    ]
    print_table(str(path), ["", ""], summary)
    data_rows = [(file.role, file.name, f"{file.sentences:,}", f"{file.words:,}") for file in manifest.data]
    print_table("Data", ["role", "file", "sentences", "words"], data_rows, right_aligned_columns=[2, 3])
    if manifest.scores:
        print_table("Scores", ["", ""], [(name, f"{score:.2f}") for name, score in manifest.scores.items()])
    click.echo("Add --json to see the model's settings.")
