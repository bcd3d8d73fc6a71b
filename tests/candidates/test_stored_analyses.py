"""The analyses that a model file stores."""

from lexlem_cli.candidates.cached import store_analyses, wrap_with_stored_analyses
from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.model_file.archive import ModelFile, ModelInfo


class RecordingSource(Source):
    """Gives a form one analysis for each `ä` in it. The second is a guess."""

    def __init__(self):
        super().__init__("recording")
        self.forms = []

    def for_form(self, form):
        self.forms.append(form)
        return [Candidate(f"{form}{index}", "?tag" * index) for index in range(form.count("ä"))]


def test_stored_analyses_equal_those_of_the_source_which_gets_only_other_forms():
    stored_forms = [f"{number}{'ä' * (number % 3)}" for number in range(1, 1000)]
    other_forms = ["0", "1", "1ää", "ä", "tag"]
    file, source = ModelFile(ModelInfo("ranker")), RecordingSource()
    store_analyses(RecordingSource(), stored_forms, file)
    wrapper = wrap_with_stored_analyses(source, file)
    for form in stored_forms + other_forms:
        assert wrapper.for_form(form) == RecordingSource().for_form(form)
    assert source.forms == other_forms
    assert [wrapper.get_entries(form) for form in ("2ää", "1ää")] == [[("2ää0", "")], [("1ää0", "")]]
    assert source.forms == [*other_forms, "1ää"]
