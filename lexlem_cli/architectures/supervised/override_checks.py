"""Reports the user's overrides that the data or the other options make ineffective."""

from lexlem_cli.architectures.job import TrainingJob
from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.settings import SETTINGS_SCHEMA, RankerSettings
from lexlem_cli.core.errors import LexlemError, format_option


def check_derived_settings(job: TrainingJob, settings: RankerSettings) -> None:
    """Warn about overrides that differ from the final `settings`. Raise if those have too few slots."""
    feature_count = max(len(settings.form_features), len(settings.candidate_features))
    if feature_count > settings.slots:
        raise LexlemError(f"ranker.slots is {settings.slots}, but the ranker has {feature_count} features")
    for name, value in SETTINGS_SCHEMA.dump(settings).items():
        key = f"ranker.{name}"
        # An `epochs` or `batch_words` of 0 requests a derived value.
        if job.settings.get(key, value) != value and name not in ("epochs", "batch_words"):
            job.reporter.log_message(f"Warning: training on this data changes {key} to {value}")


def check_ranker_overrides(job: TrainingJob, candidate_generator: CandidateGenerator) -> None:
    """Warn about overrides that a ranker with `candidate_generator` does not use."""
    if not job.names:
        job.warn_about_unused_settings("ranker.name_rate", f"{format_option('names')} is not given")
    if not candidate_generator.trust_analysers:
        job.warn_about_unused_settings("ranker.doubt_compounds", "no analyser is trusted")
        if not candidate_generator.dictionary_evidence:
            job.warn_about_unused_settings("ranker.mend_typos", "no analyser is trusted")
    if not candidate_generator.has_complete_dictionary:
        job.warn_about_unused_settings("ranker.detect_foreign", "no analyser covers the whole language")


def check_generator_overrides(job: TrainingJob, *, reads_lexicon: bool) -> None:
    """Warn about overrides that the generator does not use. `reads_lexicon`: it gets lexicon candidates."""
    if not reads_lexicon:
        options = f"{format_option('arch', 'lexenlem')} and {format_option('candidates', 'lexicon')}"
        job.warn_about_unused_settings("generator.lexicon_dropout", f"it needs {options}")
    if job.settings.get("generator.epochs") or (job.epochs and job.arch == "lexenlem"):
        job.warn_about_unused_settings("generator.most_epochs", "the generator's number of epochs is given")
