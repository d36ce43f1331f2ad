from xml.etree import ElementTree

import pytest

from data_builders.errors import InputError
from keras_senti.plotting import canvas


def make_text_figure(text):
    return lambda figure: figure.text(0.5, 0.5, text)


@pytest.mark.parametrize("character", ["\x01", "\x1b", "\ufffe", "\uffff"])
def test_svg_is_valid_xml_despite_forbidden_characters(character):
    draw = make_text_figure(f"a{character}<b>")
    for svg in canvas.render_file(draw, "svg"), canvas.render_inline_svg(draw, canvas.PHONE_WIDTH):
        assert ElementTree.fromstring(svg).find(".//{*}text").text == "a <b>"


def test_pdf_has_no_type_3_font():
    pdf = canvas.render_file(make_text_figure("Negative"), "pdf")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_missing_chinese_font_raises_unless_the_format_stores_text(monkeypatch):
    monkeypatch.setattr(canvas, "find_font_family", lambda: ["DejaVu Sans"])
    monkeypatch.setattr(canvas, "_build_style", canvas._build_style.__wrapped__)
    assert "负面" in canvas.render_file(make_text_figure("负面"), "svg").decode()
    for figure_format in "png", "pdf":
        with pytest.raises(InputError, match="needs a Chinese font"):
            canvas.render_file(make_text_figure("负面"), figure_format)
