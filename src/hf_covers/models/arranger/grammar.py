"""Which tokens may come next, while one passage is being performed."""

from collections.abc import Callable, Generator, Sequence

from .bars import Bar, Strike
from .tokenization_arranger import ArrangerTokenizer, Row
from .vocabulary import END, PAD, TICKS

Asking = Generator[Sequence[int], int, int]  # yields the allowed tokens, and is sent the chosen one
MOST_NOTES_A_BAR = 96
_ACCOMPANIMENT_PITCHES = {"piano": range(26, 100), "guitar": range(40, 80)}
_MUDDY, _NARROWEST_LOW_INTERVAL = 48, 5  # from this pitch down, notes are at least a fourth apart
_LEFT_HAND = 55
_FAST_DANCE = 90  # quarter notes a minute, above which an uneven metre's accompaniment moves in eighths
_BAR_LINE = Strike(1000, 0, 0, 0)  # closes a bar of `played`


class Performer:
    """Writes one passage: supplies the lead sheet's tokens itself, and asks for a choice at the others.

    `allowed` holds the tokens that may extend `row`; it is empty when the passage is over. `unread` are
    the finished rows that the model has yet to see. With `hold_melody`, every melody note is played and
    nothing is struck above it, and only the melody plays where there is no chord.

    A song's performers share `played`. Whoever reaches a returning bar first writes its notes there, and for the
    others `familiar` is the token that came at this point.
    """

    def __init__(
        self,
        tokenizer: ArrangerTokenizer,
        bars: list[Bar],
        style: str | None,
        interleaved: bool,
        hold_melody: bool,
        instrument: str,
        played: dict[int, list[Strike]],
        on_bar: Callable[[], object],
    ):
        self.tokenizer, self.vocabulary = tokenizer, tokenizer.vocabulary
        self.bars, self.style = bars, style
        self.interleaved, self.hold_melody = interleaved, hold_melody
        self.pitches = _ACCOMPANIMENT_PITCHES[instrument]
        self.familiar = PAD
        self.played = played  # by the identity of each original bar
        self.performance: list[Row] = []
        self.row: Row = []
        self.unread = tokenizer.opening(style, bars[0])
        self._rows_by_bar: list[list[Row]] = []
        self._script = self._play(on_bar)
        self.allowed: Sequence[int] = next(self._script)

    def choose(self, token: int) -> None:
        self.allowed = self._script.send(token)

    def recall(self, most_rows: int) -> None:
        """For a cleared cache: make the opening and the latest whole bars unread again."""
        first, rows = len(self._rows_by_bar) - 1, self._rows_by_bar[-1]
        while first and len(rows) + len(self._rows_by_bar[first - 1]) <= most_rows:
            first -= 1
            rows = self._rows_by_bar[first] + rows
        self.unread = self.tokenizer.opening(self.style, self.bars[first]) + rows[-most_rows:]

    def _play(self, on_bar: Callable[[], object]) -> Generator[Sequence[int], int, None]:
        for bar in self.bars:
            given = self.tokenizer.lead_sheet(bar) if self.interleaved else []
            given += self.tokenizer.performance_heading(bar, self.style)
            self._rows_by_bar.append(given)
            self.unread += given
            yield from self._play_bar(bar)
            on_bar()
        yield ()

    def _play_bar(self, bar: Bar) -> Generator[Sequence[int], int, None]:
        vocabulary, held = self.vocabulary, self.hold_melody
        ticks = self._ticks(bar)
        sung = bar.melody if held else {}
        wanted = (*bar.anchors, *bar.new_chords) if held else ()
        anchors = {tick for tick in wanted if tick in ticks and self._below_melody(bar, tick)}
        due = sorted({*sung, *anchors})
        own: list[Strike] = []
        echo = self.played.setdefault(id(bar.original or bar), own) if held else own
        tick, lower = -1, range(0)  # `lower` are the pitches still free at `tick`: a chord is written from the top down
        pitch = 0
        while True:
            room = len(self._rows_by_bar[-1]) < MOST_NOTES_A_BAR * (1 if vocabulary.grouped else 4)
            last = due[0] if due else bar.ticks
            later = [t for t in ticks if tick < t < last and room and self._below_melody(bar, t)]
            options = [*(vocabulary.position.id(t) for t in later), vocabulary.position.id(last) if due else END]
            if lower and (room or tick in anchors):
                again = [vocabulary.position.id(tick)] if vocabulary.grouped else list(lower)
                # The start of a group or a chord is not left until it has a note for the left hand.
                options = (
                    again
                    if tick in anchors and (pitch > _LEFT_HAND or pitch == bar.melody_at[tick])
                    else options + again
                )
            before = next((each for each in echo if (each.tick, -each.pitch) > (tick, -pitch)), None)
            familiar = END if before is _BAR_LINE else before and vocabulary.position.id(before.tick)
            token = yield from self._ask(options, familiar)
            if token == END:
                own.append(_BAR_LINE)
                self._put([PAD] * (vocabulary.row_width - 1))
                return
            melody: Strike | None = None
            if token in vocabulary.position.ids:
                previous, tick = tick, vocabulary.position.value(token)
                self._put(self.tokenizer.context(bar, tick, None if previous < 0 else previous))
                if tick != previous:
                    lower, melody = self._below_melody(bar, tick), sung.get(tick)
                    due = due[tick == last :]
                before = next(
                    (each for each in echo if each.tick == tick and vocabulary.pitch.id(each.pitch) in lower), None
                )
                pitches = [vocabulary.pitch.id(melody.pitch)] if melody else lower
                token = yield from self._ask(pitches, before and vocabulary.pitch.id(before.pitch))
            pitch = vocabulary.pitch.value(token)
            gap = _NARROWEST_LOW_INTERVAL if held and pitch <= _MUDDY else 1
            lower = range(lower.start, min(token - gap + 1, lower.stop))
            lengths = [vocabulary.duration.id(melody.ticks)] if melody else vocabulary.duration.ids
            ticks_held = vocabulary.duration.value(
                (yield from self._ask(lengths, before and vocabulary.duration.id(before.ticks)))
            )
            velocity = vocabulary.velocity.value((yield from self._ask(vocabulary.velocity.ids, None)))
            own.append(Strike(tick, pitch, ticks_held, velocity))

    def _ticks(self, bar: Bar) -> list[int]:
        """Where the accompaniment may strike: a beat is divided in three or in four, never both."""
        ticks = [tick for tick in self.vocabulary.position.values if tick < bar.ticks]
        if not self.hold_melody:
            return ticks
        straight = 6 if bar.anchors and bar.bpm > _FAST_DANCE else 3
        return [tick for tick in ticks if tick % (4 if tick // TICKS in bar.triplets else straight) == 0]

    def _below_melody(self, bar: Bar, tick: int) -> range:
        pitches = self.vocabulary.pitch
        if not self.hold_melody:
            return pitches.ids
        if self.tokenizer.use_chords and not bar.chord_at[tick]:
            return range(0)
        return range(pitches.id(self.pitches.start), pitches.id(bar.melody_at[tick] or self.pitches.stop))

    def _ask(self, options: Sequence[int], familiar: int | None) -> Asking:
        self.familiar = familiar or PAD
        token = options[0] if len(options) == 1 else (yield options)
        self._put([token])
        return token

    def _put(self, tokens: list[int]) -> None:
        for token in tokens:
            self.row.append(token)
            if len(self.row) == self.vocabulary.row_width:
                for rows in (self.performance, self.unread, self._rows_by_bar[-1]):
                    rows.append(self.row)
                self.row = []
