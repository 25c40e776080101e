"""Which tokens may come next, while one passage is being performed."""

from collections.abc import Generator, Sequence

from .bars import Bar, Strike
from .tokenization_arranger import ArrangerTokenizer, Row
from .vocabulary import END, PAD

Asking = Generator[Sequence[int], int, int]  # yields the allowed tokens, and is sent the chosen one
MOST_NOTES_A_BAR = 96


class Performer:
    """Writes one passage: supplies the lead sheet's tokens itself, and asks for a choice at the others.

    `allowed` holds the tokens that may extend `row`; it is empty when the passage is over. `unread` are
    the finished rows that the model has yet to see. With `hold_melody`, every melody note is played and
    nothing is struck above it, and only the melody plays where there is no chord.
    """

    def __init__(
        self, tokenizer: ArrangerTokenizer, bars: list[Bar], style: str | None, interleaved: bool, hold_melody: bool
    ):
        self.tokenizer, self.vocabulary = tokenizer, tokenizer.vocabulary
        self.bars, self.style = bars, style
        self.interleaved, self.hold_melody = interleaved, hold_melody
        self.performance: list[Row] = []
        self.row: Row = []
        self.unread = tokenizer.opening(style, bars[0])
        self._rows_by_bar: list[list[Row]] = []
        self._script = self._play()
        self.allowed: Sequence[int] = next(self._script)

    @property
    def bars_begun(self) -> int:
        return len(self._rows_by_bar)

    def choose(self, token: int) -> None:
        self.allowed = self._script.send(token)

    def recall(self, most_rows: int) -> None:
        """For a cleared cache: make the opening and the latest whole bars unread again."""
        first, rows = len(self._rows_by_bar) - 1, self._rows_by_bar[-1]
        while first and len(rows) + len(self._rows_by_bar[first - 1]) <= most_rows:
            first -= 1
            rows = self._rows_by_bar[first] + rows
        self.unread = self.tokenizer.opening(self.style, self.bars[first]) + rows[-most_rows:]

    def _play(self) -> Generator[Sequence[int], int, None]:
        for bar in self.bars:
            given = self.tokenizer.lead_sheet(bar) if self.interleaved else []
            given += self.tokenizer.performance_heading(bar, self.style)
            self._rows_by_bar.append(given)
            self.unread += given
            yield from self._play_bar(bar)
        yield ()

    def _play_bar(self, bar: Bar) -> Generator[Sequence[int], int, None]:
        vocabulary = self.vocabulary
        due = list(bar.melody.values()) if self.hold_melody else []
        ticks = [tick for tick in vocabulary.position.values if tick < bar.ticks]
        if self.hold_melody and self.tokenizer.use_chords:
            ticks = [tick for tick in ticks if bar.chord_at[tick] or tick in bar.melody]
        tick: int | None = None
        lower = range(0)  # the pitches still free at `tick`: a chord is written from the top down
        while True:
            room = len(self._rows_by_bar[-1]) < MOST_NOTES_A_BAR * (1 if vocabulary.grouped else 4)
            last = due[0].tick if due else bar.ticks
            later = [t for t in ticks if (tick is None or t > tick) and t <= last and (room or t == last)]
            later = [t for t in later if t == last or self._below_melody(bar, t)]
            options = [vocabulary.position.id(t) for t in later] + ([] if due else [END])
            if lower and room and tick is not None:
                options += [vocabulary.position.id(tick)] if vocabulary.grouped else lower
            token = yield from self._ask(options)
            if token == END:
                self._put([PAD] * (vocabulary.row_width - 1))
                return
            melody: Strike | None = None
            if token in vocabulary.position.ids:
                previous, tick = tick, vocabulary.position.value(token)
                self._put(self.tokenizer.context(bar, tick, previous))
                if tick != previous:
                    lower = self._below_melody(bar, tick)
                    melody = due.pop(0) if tick == last else None
                token = yield from self._ask([vocabulary.pitch.id(melody.pitch)] if melody else lower)
            lower = range(lower.start, min(token, lower.stop))
            yield from self._ask([vocabulary.duration.id(melody.ticks)] if melody else vocabulary.duration.ids)
            yield from self._ask(vocabulary.velocity.ids)

    def _below_melody(self, bar: Bar, tick: int) -> range:
        pitches = self.vocabulary.pitch
        if self.hold_melody and self.tokenizer.use_chords and not bar.chord_at[tick]:
            return range(0)
        ceiling = bar.melody_at[tick] if self.hold_melody else 0
        return range(pitches.ids.start, pitches.id(ceiling)) if ceiling else pitches.ids

    def _ask(self, options: Sequence[int]) -> Asking:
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
