"""Printed pages: verovio engraves them as SVG, and Typst binds those into a PDF."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import verovio

from ..music import Cover, LeadSheet
from .musicxml.writer import score_element

_SVG = "http://www.w3.org/2000/svg"
_WIDTH, _HEIGHT = 2100, 2970  # A4, in tenths of a millimetre
_MOST_BARS_A_PAGE = 40
_OPTIONS = {
    **{"pageWidth": _WIDTH, "pageHeight": _HEIGHT, "svgViewBox": True, "footer": "none", "unit": 8},
    **dict.fromkeys(("pageMarginLeft", "pageMarginRight", "pageMarginTop", "pageMarginBottom"), 120),
    **{"spacingSystem": 8, "smuflTextFont": "none", "xmlIdSeed": 1, "svgFormatRaw": True},
}
# Verovio sets these in a music font, which neither a PDF nor every viewer would have.
_PLAIN_SYMBOLS = str.maketrans(
    {"\ueca5": "♩", "\uecb7": ".", "\ue260": "♭", "\ue262": "♯", "\uea64": "♭", "\uea65": "♮", "\uea66": "♯"}
)

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")  # inside HTML, no other prefix works


def write_svg(music: LeadSheet | Cover, path: Path) -> None:
    """All pages, one under another."""
    engraved = pages(music)
    whole = Element(f"{{{_SVG}}}svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT * len(engraved)}")
    ElementTree.SubElement(whole, f"{{{_SVG}}}rect", width="100%", height="100%", fill="white")
    for number, page in enumerate(engraved):
        page.attrib |= {"y": str(number * _HEIGHT), "width": str(_WIDTH), "height": str(_HEIGHT)}
        whole.append(page)
    ElementTree.ElementTree(whole).write(path, "utf-8")


def write_pdf(music: LeadSheet | Cover, path: Path) -> None:
    import typst

    with TemporaryDirectory() as folder:
        source = ['#set page(paper: "a4", margin: 0pt)']
        for number, page in enumerate(pages(music)):
            ElementTree.ElementTree(page).write(Path(folder, f"{number}.svg"), "utf-8")
            source.append(f'#page(image("{number}.svg", width: 100%))')
        Path(folder, "score.typ").write_text("\n".join(source))
        fonts = str(files("matplotlib") / "mpl-data/fonts/ttf")  # DejaVu has the sharp, the flat and the note
        path.write_bytes(typst.compile(str(Path(folder, "score.typ")), font_paths=[fonts]))


def pages(music: LeadSheet | Cover, count: int | None = None) -> list[Element]:
    """All pages, or the first `count`."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files("verovio") / "data"))  # the default holds only for the importing thread
    toolkit.setOptions(_OPTIONS)
    score = score_element(music)
    del score[-1][count * _MOST_BARS_A_PAGE if count else len(score[-1]) :]
    if not toolkit.loadData(ElementTree.tostring(score, encoding="unicode")):
        raise RuntimeError("verovio could not read the score")
    engraved = [ElementTree.fromstring(toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())[:count]]
    for span in (span for page in engraved for span in page.iter(f"{{{_SVG}}}tspan")):
        if span.get("font-family") == "Leipzig":
            span.text = (span.text or "").translate(_PLAIN_SYMBOLS)
            span.attrib = {"font-family": "DejaVu Sans, sans-serif", "font-size": "330px"}
    for text in (text for page in engraved for text in page.iter(f"{{{_SVG}}}text") if len(text) == 1):
        text.attrib |= {name: text[0].attrib.pop(name) for name in ("x", "y", "text-anchor") if name in text[0].attrib}
    return engraved
