"""MusicXML's words for what the package has its own words for."""

KINDS = {
    "": "major",
    "m": "minor",
    "7": "dominant",
    "m7": "minor-seventh",
    "maj7": "major-seventh",
    "sus4": "suspended-fourth",
    "sus2": "suspended-second",
    "dim": "diminished",
    "m7b5": "half-diminished",
    "dim7": "diminished-seventh",
    "aug": "augmented",
}
# Richer chords are read as the nearest of those. Any kind that is not here is a major triad.
QUALITY_OF_KIND = {
    **{kind: quality for quality, kind in KINDS.items()},
    **dict.fromkeys(("dominant-ninth", "dominant-11th", "dominant-13th", "dominant-seventh", "7", "9"), "7"),
    **dict.fromkeys(("German", "Italian"), "7"),
    **dict.fromkeys(("minor-ninth", "minor-11th", "minor-13th"), "m7"),
    **dict.fromkeys(("major-ninth", "major-11th", "major-13th"), "maj7"),
    **dict.fromkeys(("minor-sixth", "major-minor", "minor-major", "min"), "m"),
    **dict.fromkeys(("augmented-seventh", "augmented-ninth"), "aug"),
    "Tristan": "m7b5",
}
NOTE_TYPES = {8: "breve", 4: "whole", 2: "half", 1: "quarter", 0.5: "eighth"} | {
    4 / denominator: name for denominator, name in ((16, "16th"), (32, "32nd"), (64, "64th"), (128, "128th"))
}
TIMING_FIELD = "hf-covers-timing"  # the tempo map and the energy, which would clutter the page
