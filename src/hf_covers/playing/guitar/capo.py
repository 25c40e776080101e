"""Choose the capo, and the octave of the tune."""

from dataclasses import replace

import numpy as np

from ...music import Guitar, LeadSheet
from ...music.chord import QUALITIES
from ...music.guitar import HIGHEST_FRET

_HIGHEST_CHOSEN = 7
_COST_A_FRET, _COST_OF_A_CAPO = 0.025, 0.13
_COST_OF_REGISTER = 0.06  # a semitone, on average, that the tune lies outside the first positions
_ABOVE_LOWEST_STRING, _ABOVE_HIGHEST_STRING = 17, 8  # semitones: the tune's best range


def choose_capo(sheet: LeadSheet, tuning: tuple[int, ...]) -> Guitar:
    """The capo that turns the song's chords into open shapes and keeps its tune near the nut."""

    def cost(guitar: Guitar) -> float:
        capo = _COST_A_FRET * guitar.capo + _COST_OF_A_CAPO * bool(guitar.capo)
        return capo + _awkwardness(sheet, guitar) + _COST_OF_REGISTER * _best_octave(sheet, guitar)[0]

    return min((Guitar(tuning, capo) for capo in range(_HIGHEST_CHOSEN + 1)), key=cost)


def in_guitar_register(sheet: LeadSheet, guitar: Guitar) -> LeadSheet:
    """The tune in the octave that suits the upper strings. Single notes out of reach are folded in."""
    shift = _best_octave(sheet, guitar)[1]
    playable = range(guitar.pitches.start + 5, max(guitar.tuning) + min(guitar.capo + 15, HIGHEST_FRET) + 1)
    return replace(sheet, melody=[note.transposed(shift).within(playable) for note in sheet.melody])


def _awkwardness(sheet: LeadSheet, guitar: Guitar) -> float:
    """From 0, if every chord has an open bass and open strings above it, to 1 if none has an open string."""
    classes = [pitch % 12 for pitch in guitar.open_pitches]
    costs = []
    for chord in sheet.chords:
        triad = {(chord.root + step) % 12 for step in QUALITIES[chord.quality][:3]}
        costs.append(1 - 0.3 * (chord.lowest in classes[3:]) - 0.35 * min(len(triad.intersection(classes)), 2))
    return float(np.average(costs, weights=[chord.end - chord.start for chord in sheet.chords])) if costs else 0.0


def _best_octave(sheet: LeadSheet, guitar: Guitar) -> tuple[float, int]:
    """How far outside its best range the tune still lies, and the shift that brings it closest."""
    if not sheet.melody:
        return 0.0, 0
    pitches = np.array([note.pitch for note in sheet.melody])
    low, high = guitar.pitches.start + _ABOVE_LOWEST_STRING, max(guitar.open_pitches) + _ABOVE_HIGHEST_STRING
    shifts = sorted(range(-60, 61, 12), key=abs)
    misses = [float(np.abs(pitches + shift - np.clip(pitches + shift, low, high)).mean()) for shift in shifts]
    return min(misses), shifts[int(np.argmin(misses))]
