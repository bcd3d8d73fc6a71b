"""Builds the generator's queries: a form, its tag, and the lemmas that the candidate sources propose."""

from collections.abc import Sequence
from dataclasses import dataclass

from lexlem_cli.architectures.generator.vocabulary import Query
from lexlem_cli.candidates.lexicon import Lexicon
from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.core.records import Batch, Tag
from lexlem_cli.core.spelling import is_verbatim, normalize_text


@dataclass
class QueryBuilder:
    """Takes a query's candidates from `sources`, and then from `lexicon` if it is given."""

    sources: Sequence[Source]
    lexicon: Lexicon | None

    def build_query(self, form: str, tag: Tag) -> Query:
        """Return the query for one word, without its context."""
        form = normalize_text(form)
        candidate_lists = (
            [] if is_verbatim(form) else [source.get_candidates_safely(form) for source in self.sources]
        )
        return self._merge_candidates(form, tag, candidate_lists)

    def build_queries(self, batch: Batch, tags: Sequence[Tag]) -> list[Query]:
        """Return a query for each word of `batch`. `tags` has one tag per word."""
        if not any(source.reads_context for source in self.sources):
            words = list(zip(batch.forms, tags, strict=True))
            query_by_word = {word: self.build_query(*word) for word in dict.fromkeys(words)}
            return [query_by_word[word] for word in words]
        queries = []
        for span in batch.iter_sentence_slices():
            forms = list(map(normalize_text, batch.forms[span]))
            candidates_by_source = [source.for_sentence(forms) for source in self.sources]
            queries += [
                self._merge_candidates(form, tag, candidate_lists)
                for form, tag, *candidate_lists in zip(forms, tags[span], *candidates_by_source, strict=True)
            ]
        return queries

    def _merge_candidates(self, form: str, tag: Tag, candidate_lists: Sequence[Sequence[Candidate]]) -> Query:
        lemmas = [candidate.lemma for candidates in candidate_lists for candidate in candidates]
        if self.lexicon:
            lemmas += self.lexicon.look_up_lemmas(form, tag.upos)
        return Query(form, tag, tuple(dict.fromkeys(lemmas)))
