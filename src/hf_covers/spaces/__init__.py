"""The Gradio apps. They need the `demo` extra."""

import gradio as gr

from .compare import compare_page
from .cover import cover_page
from .restyle import restyle_page
from .serving import new_page, serve


def all_pages() -> gr.Blocks:
    with new_page("hf-covers") as page:
        for title, build in (("Cover a song", cover_page), ("Restyle", restyle_page), ("Compare", compare_page)):
            with gr.Tab(title):
                build()
    return page


__all__ = ["all_pages", "compare_page", "cover_page", "restyle_page", "serve"]
