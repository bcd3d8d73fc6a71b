"""Sources of candidate lemmas. To add an analyser, subclass `Source` and list it in `registry.ANALYSERS`."""
