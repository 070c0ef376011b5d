"""The organisation's logo, as one kind of picture that every format can hold."""

from io import BytesIO
from pathlib import Path

import typst
from PIL import Image

from climbrief.errors import InputError

# Some 13 mm at 600 dots to the inch.
_PIXELS = 300
_PAGE = "#set page(width: auto, height: auto, margin: 0pt, fill: none)\n"


def read_logo(path: Path) -> bytes:
    """As a small PNG, whatever it was: that sheds a drawing's scripts and links, and a photograph's bulk."""
    try:
        content = _drawn(path) if path.suffix.lower() == ".svg" else path.read_bytes()
        picture = Image.open(BytesIO(content)).convert("RGBA")
    except (OSError, UnicodeDecodeError, Image.DecompressionBombError, typst.TypstError):
        raise InputError(f"logo: '{path}' cannot be read as a picture. Give a PNG, JPEG or SVG file.") from None
    picture.thumbnail((6 * _PIXELS, _PIXELS))
    picture.save(png := BytesIO(), "png")
    return png.getvalue()


def _drawn(svg: Path) -> bytes:
    source = _PAGE + '#image(bytes(sys.inputs.svg), format: "svg", height: 1in)'
    drawn = typst.compile(source.encode(), format="png", ppi=_PIXELS, sys_inputs={"svg": svg.read_text("utf-8-sig")})
    assert isinstance(drawn, bytes), "one page gives one picture"
    return drawn
