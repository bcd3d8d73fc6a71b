"""Everything in a ranker except its network, and the names under which a model file stores it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import safetensors.numpy

from lexlem_cli.architectures.ranker.candidates import CandidateGenerator
from lexlem_cli.architectures.ranker.features import CANDIDATE_FEATURES, FORM_FEATURES
from lexlem_cli.architectures.ranker.settings import SETTINGS_SCHEMA, RankerSettings
from lexlem_cli.architectures.ranker.tags import TagSet
from lexlem_cli.architectures.ranker.vocabulary import FeatureVocabulary
from lexlem_cli.candidates.cached import wrap_with_stored_analyses
from lexlem_cli.candidates.corpus_statistics import CorpusStatistics
from lexlem_cli.candidates.lexicon import Lexicon
from lexlem_cli.candidates.normalization import SpellingNormalizer
from lexlem_cli.candidates.rules import AffixRules
from lexlem_cli.candidates.source import Source
from lexlem_cli.model_file.archive import ModelFile

if TYPE_CHECKING:
    from lexlem_cli.architectures.ranker.network import RankerNetwork

RANKER_NAME = "ranker"  # the prefix of its parts in a model file, and of its keys in `settings=`
_TABLES_PART = f"{RANKER_NAME}/tables.json"
_VOCABULARIES_PART = f"{RANKER_NAME}/values.safetensors"
_IMPLICIT_SETTINGS = {"prune_dictionary_words": False}  # of a model that was saved before a setting existed


@dataclass
class RankerTables:
    """The data that turns forms and tags into the network's input arrays."""

    settings: RankerSettings
    candidate_generator: CandidateGenerator
    form_vocabulary: FeatureVocabulary
    candidate_vocabulary: FeatureVocabulary
    tag_set: TagSet

    @classmethod
    def load(cls, file: ModelFile, sources: Sequence[Source]) -> Self:
        """Read the tables from `file`. `sources` are the model's analysers, in their stored order."""
        stored = file.read_json(_TABLES_PART)
        settings = SETTINGS_SCHEMA.load(file, _IMPLICIT_SETTINGS | stored["settings"])
        file.check_supported_names("network", [settings.network], [RankerSettings.network])
        file.check_supported_names("feature", settings.form_features, FORM_FEATURES)
        file.check_supported_names("feature", settings.candidate_features, CANDIDATE_FEATURES)
        candidate_generator = CandidateGenerator(
            [wrap_with_stored_analyses(source, file) for source in sources],
            Lexicon.load(file),
            AffixRules.from_dict(file, stored["rules"]),
            SpellingNormalizer.from_dict(file, stored.get("respeller", {})),
            CorpusStatistics.load(file),
            stored["trust_analysers"],
            settings,
        )
        if candidate_generator.dictionary_evidence:
            candidate_generator.dictionary_evidence.load_mappings(file)
        keys = safetensors.numpy.load(file.parts[_VOCABULARIES_PART])
        return cls(
            settings,
            candidate_generator,
            FeatureVocabulary(settings.slots, keys["words"]),
            FeatureVocabulary(settings.slots, keys["candidates"]),
            TagSet(stored["tags"]),
        )

    def store(self, file: ModelFile) -> None:
        """Write the tables into `file`, with the lexicon and the raw-text statistics."""
        candidate_generator = self.candidate_generator
        candidate_generator.lexicon.store(file)
        if candidate_generator.corpus_statistics:
            candidate_generator.corpus_statistics.store(file)
        if candidate_generator.dictionary_evidence:
            candidate_generator.dictionary_evidence.store_mappings(file)
        keys = {"words": self.form_vocabulary.keys, "candidates": self.candidate_vocabulary.keys}
        file.parts[_VOCABULARIES_PART] = safetensors.numpy.save(keys)
        stored = {
            "settings": SETTINGS_SCHEMA.dump(self.settings),
            "rules": candidate_generator.rules.to_dict(),
            "respeller": candidate_generator.normalizer.to_dict(),
            "trust_analysers": candidate_generator.trust_analysers,
            "tags": [[tag.upos, tag.feats] for tag in self.tag_set.tags],
        }
        file.write_json(_TABLES_PART, stored)

    def build_network(self) -> RankerNetwork:
        """Return an untrained network whose sizes match these tables. This imports torch."""
        import torch

        from lexlem_cli.architectures.ranker.network import RankerNetwork

        return RankerNetwork(
            self.settings,
            self.form_vocabulary.size,
            self.candidate_vocabulary.size,
            self.tag_set.part_vocabulary_size,
            torch.from_numpy(self.tag_set.encode_tags(self.tag_set.tags)),
        )
