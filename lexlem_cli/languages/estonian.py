"""Estonian, as its Universal Dependencies treebanks write it."""

from lexlem_cli.languages.language import Language

ESTONIAN = Language(
    code="et",
    name="Estonian",
    substitutions={
        # Typed on keyboards without Estonian letters.
        "y": {"ü": 0.9},
        "2": {"ä": 0.9},
        "6": {"õ": 0.8, "ö": 0.15},
        "8": {"ö": 0.8, "õ": 0.15},
        "ô": {"õ": 0.9},
        "ō": {"õ": 0.9},
        "ő": {"õ": 0.9},
        "sh": {"š": 0.8},
        "zh": {"ž": 0.9},
        "z": {"ž": 0.5},
        "x": {"ks": 0.8},
        "w": {"v": 0.9},  # the usual spelling in print until the 1930s
    },
    analyser_name="vabamorf",
    abbreviations=tuple(
        """aug apr ca dets dots hr ingl kd kod kpt lg lk lp lüh mag nn nov nr nt näit okt pr prl ptk
        resp sealh sept sh sm snd st sünd tel tlk tn toim umb veebr vrd vt õp""".split()
    ),
)
