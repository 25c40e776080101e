"""The extensions by which music is picked out of a folder, the most exact kinds first."""

SCORE_SUFFIXES = (".mid", ".midi", ".musicxml", ".mxl", ".xml", ".kar", ".rmi")
AUDIO_SUFFIXES = (
    ".wav",
    ".flac",
    ".aiff",
    ".aif",
    ".m4a",
    ".opus",
    ".ogg",
    ".mp3",
    ".aac",
    ".webm",
    ".mp4",
    ".mkv",
    ".mov",
)
MUSIC_SUFFIXES = SCORE_SUFFIXES + AUDIO_SUFFIXES
