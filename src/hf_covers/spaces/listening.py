"""The page of a listening test."""

from typing import Any

import gradio as gr

from ..errors import InputError
from ..evaluation.listening_test import ListeningTest
from ..formats.text import markdown_text
from .serving import new_page, working


def listening_page(test: ListeningTest) -> gr.Blocks:
    def next_trial(listener: str) -> list[Any]:
        with working():
            if not (listener := listener.strip().casefold()):
                raise InputError("type a name first")
        remaining, blank = test.remaining(listener), [None] * len(test.questions)
        if not remaining:
            return [None, "That was the last one. Thank you.", None, None, *blank]
        trial = remaining[0]
        status = f"Excerpt {len(test.trials) - len(remaining) + 1} of {len(test.trials)}."
        status += f" The arranger is {markdown_text(trial.arranger)}." * bool(trial.arranger)
        return [(listener, trial.cover), status, test.sound(trial.original), test.sound(trial.cover), *blank]

    def answer(current: tuple[str, str] | None, *ratings: int | None) -> list[Any]:
        with working():
            if current is None:
                raise InputError("type a name, and press Start")
            test.record(*current, ratings)
        return next_trial(current[0])

    # Only the sounds are served: the plan would say which system made each.
    gr.set_static_paths([test.sound("")])
    with new_page("Listening test") as page:
        gr.Markdown("# Listening test\nEach answer is stored at once. Come back under the same name to go on.")
        for arranger, sounds in test.arrangers.items():
            with gr.Accordion(f"Get to know arranger {arranger}"):
                for sound in sounds:
                    gr.Audio(test.sound(sound), show_label=False)
        name, start, current = gr.Textbox(label="Your name"), gr.Button("Start"), gr.State()
        shown = [current, gr.Markdown(), gr.Audio(label="The original"), gr.Audio(label="The cover")]
        ratings = [
            gr.Radio(range(1, 6), label=text, info="1 is the least, and 5 the most") for text in test.questions.values()
        ]
        start.click(next_trial, name, [*shown, *ratings])
        gr.Button("Next", variant="primary").click(answer, [current, *ratings], [*shown, *ratings])
    return page
