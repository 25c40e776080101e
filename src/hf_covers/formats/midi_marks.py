"""What a MIDI file has no event for, and how our files carry it."""

MELODY_TRACK, CHORD_TRACK = "Melody", "Chords"
ENERGY_CONTROLLER = 16  # General Purpose 1, on the chord track, at each bar line
LEAD_IN_MARKER = "Lead-in"  # on a first bar that only fills the time before beat 0
METRE_MARKER = "Metre "  # followed by the grouping, where a signature has several
TITLE_MARKER = "Title: "
END_MARKER = "End"  # just before the last bar line, so that empty bars at the end are kept
