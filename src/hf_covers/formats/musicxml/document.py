"""The XML inside a .musicxml, .xml or .mxl file."""

import zlib
from io import BytesIO
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from ...errors import InputError
from ...limits import MAX_XML_BYTES, check_count

_CONTAINER = "META-INF/container.xml"


def is_musicxml(first_bytes: bytes) -> bool:
    """True of any zip, and of any XML in an encoding that XML allows."""
    return first_bytes.startswith(b"PK\x03\x04") or first_bytes.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] == b"<"


def open_document(file: BinaryIO) -> Element:
    zipped = file.read(2) == b"PK"
    file.seek(0)
    root = _unpacked(file) if zipped else _parsed(file.read(MAX_XML_BYTES + 1))
    if root.tag not in ("score-partwise", "score-timewise"):
        raise InputError("it is XML, but not a MusicXML score")
    return root


def packed(xml: bytes) -> bytes:
    """The .mxl file of a score."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.recordare.musicxml")
        archive.writestr(_CONTAINER, '<container><rootfiles><rootfile full-path="score.xml"/></rootfiles></container>')
        archive.writestr("score.xml", xml, ZIP_DEFLATED)
    return buffer.getvalue()


def _unpacked(file: BinaryIO) -> Element:
    try:
        with ZipFile(file) as archive:

            def member(name: str) -> Element:
                check_count(archive.getinfo(name).file_size, MAX_XML_BYTES, "bytes of unpacked MusicXML")
                with archive.open(name) as stream:
                    return _parsed(stream.read(MAX_XML_BYTES + 1))

            names = [name for name in archive.namelist() if name.lower().endswith((".xml", ".musicxml"))]
            names = [name for name in names if not name.startswith(("META-INF/", "__MACOSX/"))]
            # The list of contents is read only if it must be: programs write it badly where a name has a quote.
            if len(names) != 1:
                names = [each.get("full-path", "") for each in member(_CONTAINER).iterfind(".//{*}rootfile")]
            return member(names[0])
    except (KeyError, IndexError) as error:
        raise InputError("it is a zip file with no MusicXML score in it") from error
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError("it is a damaged, cut-off or encrypted zip file") from error


def _parsed(data: bytes) -> Element:
    check_count(len(data), MAX_XML_BYTES, "bytes of MusicXML")
    try:
        return fromstring(data.lstrip(b" \t\r\n") if b"\0" not in data[:4] else data)
    except DefusedXmlException as error:
        raise InputError("its XML declares entities, which no score needs") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"its XML is damaged: {error}") from error
