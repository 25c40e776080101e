"""The order in which a musician plays the measures."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, islice, pairwise, takewhile
from xml.etree.ElementTree import Element

from ...limits import MAX_BARS, check_count


@dataclass
class _Signs:
    opens_repeat: bool = False
    times: int = 0  # how often the repeat that closes here is played
    bracket: set[int] = field(default_factory=set)  # the numbers of an ending that is drawn from here
    closes_bracket: bool = False
    endings: set[int] = field(default_factory=set)  # the passes that take this measure; empty for all
    last_ending: int = 0  # the highest number among the neighbouring endings
    segno: bool = False
    coda: bool = False
    to_coda: bool = False
    fine: bool = False
    da_capo: bool = False
    dal_segno: bool = False


def playing_order(measures: Sequence[Element]) -> list[int]:
    """After a da capo or dal segno, repeats are not taken again, and the last ending is played."""
    signs = _read_signs(measures)
    order: list[int] = []
    taken: Counter[int] = Counter()
    index, start, turn, jumped = 0, 0, 1, False
    while index < len(signs):
        here = signs[index]
        after_endings = index and signs[index - 1].endings and not here.endings
        if (here.opens_repeat or after_endings) and index != start:
            start, turn = index, 1
        index += 1
        if here.endings and (here.last_ending if jumped else turn) not in here.endings:
            continue
        order.append(index - 1)
        check_count(len(order), MAX_BARS, "bars")
        codas = [later for later in range(index, len(signs)) if signs[later].coda] if jumped and here.to_coda else []
        if jumped and here.fine:
            break
        if codas:
            index = codas[0]
        elif here.times and not jumped and taken[index] < (len(here.endings) or here.times - 1):
            taken[index] += 1
            index, turn = start, turn + 1
        elif (here.da_capo or here.dal_segno) and not jumped:
            index = 0 if here.da_capo else next((at for at, each in enumerate(signs) if each.segno), 0)
            jumped = True
        elif here.times and not here.endings:
            start, turn = index, 1
    return order


def _read_signs(measures: Sequence[Element]) -> list[_Signs]:
    signs: list[_Signs] = []
    for measure in measures:
        words = "\n".join(each.text or "" for each in measure.iter("words"))
        sounds = {name for sound in measure.iter("sound") for name in sound.attrib}
        here = _Signs(
            fine="fine" in sounds or bool(re.search(r"(^|\n)\W*fine\W*($|\n)", words, re.I)),
            da_capo="dacapo" in sounds or bool(re.search(r"\bD\. ?C\b|da capo", words, re.I)),
            dal_segno="dalsegno" in sounds or bool(re.search(r"\bD\. ?S\b|dal segno", words, re.I)),
            to_coda="tocoda" in sounds or bool(re.search(r"to coda", words, re.I)),
        )
        here.segno = "segno" in sounds or (measure.find(".//segno") is not None and not here.dal_segno)
        here.coda = "coda" in sounds or (measure.find(".//coda") is not None and not here.dal_segno)
        for repeat in measure.iterfind("barline/repeat"):
            here.opens_repeat |= repeat.get("direction") == "forward"
            if repeat.get("direction") == "backward":
                here.times = int(times) if (times := repeat.get("times", "")).isdecimal() else 2
        brackets = {each.get("type"): each.get("number", "") for each in measure.iterfind("barline/ending")}
        if not here.opens_repeat:
            here.bracket = {int(number) for number in re.findall(r"\d{1,3}", brackets.get("start", ""))}
        here.closes_bracket = bool(brackets.keys() & {"stop", "discontinue"})
        signs.append(here)
    for group in _neighbouring_endings(signs):
        _number_endings([signs[bars.start : bars.stop] for bars in group])
    # Of two bare coda signs, the first is the way out.
    codas = [each for each in signs if each.coda]
    if len(codas) > 1 and not any(each.to_coda for each in signs):
        codas[0].to_coda = True
    return signs


def _neighbouring_endings(signs: list[_Signs]) -> list[list[range]]:
    """A first ending lasts until its repeat sign, though people often draw its bracket over one bar only."""
    groups: list[list[range]] = []
    for first, following in pairwise([*(at for at, each in enumerate(signs) if each.bracket), len(signs)]):
        bars = list(takewhile(lambda at: not signs[at].opens_repeat, range(first, following)))
        last = next((at for at in bars if signs[at].closes_bracket or signs[at].times), bars[-1])
        repeat = next((at for at in bars if signs[at].times), last)
        if not groups or groups[-1][-1].stop != first:
            groups.append([])
        if (not groups[-1] and 1 in signs[first].bracket) or repeat + 1 == following < len(signs):
            last = repeat
        groups[-1].append(range(first, last + 1))
    return groups


def _number_endings(endings: list[list[_Signs]]) -> None:
    """Where the numbers repeat or skip, their order counts. All endings but the last lead back, sign or no sign."""
    if len(endings) == 1 and not endings[0][-1].times:
        return
    passes = [bars[0].bracket for bars in endings]
    total = sum(map(len, passes))
    if set().union(*passes) != set(range(1, total + 1)):
        numbers = count(1)
        passes = [set(islice(numbers, len(each))) for each in passes]
    for bars, own in zip(endings, passes, strict=True):
        for bar in bars:
            bar.endings, bar.last_ending = own, total
        if bars is not endings[-1] and not any(bar.da_capo or bar.dal_segno or bar.fine for bar in bars):
            bars[-1].times = 2
