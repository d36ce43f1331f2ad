"""Rendering the sections as an editable Word document."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import assert_never

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import (
    Cards,
    Cell,
    Chart,
    Details,
    Note,
    PageBlock,
    Prose,
    Quotes,
    Section,
    Table,
    WordLists,
)
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.heading import get_report_title, list_summary_items
from keras_senti.translation import Translator

_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = Mm(210), Mm(297), Mm(22)  # A4
_TEXT_WIDTH, _MAX_FIGURE_HEIGHT = Mm(166), Mm(210)
_MAX_COLUMN_WIDTH = 18  # ems
_NOTE_STYLE, _CELL_STYLE = "Note", "Table Text"


def render_document(context: ReportContext, sections: list[Section]) -> bytes:
    """Return a .docx file with the findings, and every section's text, tables and figures.

    Raises:
        InputError: A figure has Chinese text, and no Chinese font is installed.
    """
    writer = _DocumentWriter(context.translate, get_report_title(context))
    writer.add_paragraph(" · ".join(list_summary_items(context)))
    if findings := [finding for section in sections for finding in section.findings]:
        writer.add_paragraph(context.translate("Findings", "主要发现"), "Heading 1")
        for finding in findings:
            writer.add_paragraph(finding, "List Bullet")
    for section in sections:
        writer.add_paragraph(section.title, "Heading 1")
        for block in section.blocks:
            writer.add_block(block)
    buffer = io.BytesIO()
    writer.document.save(buffer)
    return buffer.getvalue()


def _estimate_column_width(cells: Sequence[Cell]) -> float:
    """Return the width in ems, with padding, of a heading and the cells below it. Headings wrap at spaces."""
    heading, *body = cells
    widths = [canvas.estimate_text_width(line) for cell in body for line in (cell.text, cell.detail)]
    widths += map(canvas.estimate_text_width, heading.text.split())
    return min(max(widths, default=0), _MAX_COLUMN_WIDTH) + 1.6


class _DocumentWriter:
    def __init__(self, translate: Translator, title: str) -> None:
        self.document, self._translate = docx.Document(), translate
        page, properties = self.document.sections[0], self.document.core_properties
        page.page_width, page.page_height = _PAGE_WIDTH, _PAGE_HEIGHT
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
        properties.author = properties.comments = ""  # the template names python-docx
        properties.created = properties.modified = datetime.now(UTC)
        self._configure_styles()
        self.add_paragraph(title, "Title")

    def add_paragraph(self, text: str, style: str = "Normal") -> Paragraph:
        return self.document.add_paragraph(canvas.replace_invalid_xml_characters(text), style)

    def add_block(self, block: PageBlock) -> None:
        match block:
            case Note() | Prose():
                self.add_paragraph(block.text)
            case Table():
                self._add_table(block)
            case Chart():
                self._add_chart(block)
            case Cards():
                for card in block.cards:
                    details = self._translate.parenthesize(self._translate("; ", "；").join(card.lines))
                    self.add_paragraph(f"{card.title} {card.value}{details}", "List Bullet")
            case WordLists():
                self._add_table(self._convert_word_lists(block))
            case Quotes():
                self.add_paragraph(block.title, "Heading 3")
                for text, source in block.quotes:
                    self.add_paragraph(
                        text + (self._translate.parenthesize(source) if source else ""), "List Bullet"
                    )
            case Details():
                self.add_paragraph(block.title, "Heading 2")
                for child in block.blocks:
                    self.add_block(child)
            case _:
                assert_never(block)

    def _configure_styles(self) -> None:
        styles = self.document.styles
        for name in _NOTE_STYLE, _CELL_STYLE:
            style = styles.add_style(name, styles["Normal"].type)
            style.base_style, style.font.size = styles["Normal"], Pt(9)
        cell_format = styles[_CELL_STYLE].paragraph_format
        cell_format.space_before, cell_format.space_after, cell_format.line_spacing = Pt(2), Pt(2), 1
        styles[_NOTE_STYLE].paragraph_format.space_before = Pt(4)
        styles["Normal"].font.size = styles["Caption"].font.size = Pt(10.5)
        styles["Caption"].paragraph_format.space_before = Pt(10)
        for name in "Normal", "Title", "Heading 1", "Heading 2", "Heading 3", "Caption":
            styles[name].font.color.rgb = RGBColor(0, 0, 0)
            fonts = styles[name].element.get_or_add_rPr().get_or_add_rFonts()
            fonts.attrib.clear()  # theme fonts would override these, and the template's are Japanese
            fonts.set(qn("w:eastAsia"), "SimSun" if name == "Normal" else "SimHei")
            styles[name].font.name = "Times New Roman"
        styles.element.xpath("//w:rPrDefault//w:lang")[0].set(qn("w:eastAsia"), "zh-CN")

    def _add_caption(self, sequence_name: str, title: str) -> Paragraph:
        """Add a caption whose number is a SEQ field, which Word renumbers and can cross-reference."""
        paragraph = self.add_paragraph(f"{sequence_name} ", "Caption")
        field = OxmlElement("w:fldSimple", {qn("w:instr"): f"SEQ {sequence_name} \\* ARABIC"})
        previous_fields = self.document.element.xpath(
            f"//w:fldSimple[starts-with(@w:instr, 'SEQ {sequence_name} ')]"
        )
        number = paragraph.add_run(str(len(previous_fields) + 1)).element
        number.addprevious(field)
        field.append(number)
        paragraph.add_run(canvas.replace_invalid_xml_characters(f"  {title}"))
        return paragraph

    def _add_chart(self, chart: Chart) -> None:
        paragraph = self.add_paragraph("")
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        image = io.BytesIO(canvas.render_file(chart.draw, "png"))
        picture = paragraph.add_run().add_picture(image, width=_TEXT_WIDTH)
        if picture.height > _MAX_FIGURE_HEIGHT:
            picture.width = Mm(_TEXT_WIDTH.mm * _MAX_FIGURE_HEIGHT / picture.height)
            picture.height = _MAX_FIGURE_HEIGHT
        self._add_caption(self._translate("Figure", "图"), chart.title)
        if chart.caption:
            self.add_paragraph(chart.caption, _NOTE_STYLE)

    def _add_table(self, block: Table) -> None:
        self._add_caption(self._translate("Table", "表"), block.title).paragraph_format.keep_with_next = True
        table = self.document.add_table(0, len(block.header), "Table Grid")
        cell_style = self.document.styles[_CELL_STYLE]
        rows: list[Sequence[Cell]] = [list(map(Cell, block.header)), *block.rows]
        widths = [_estimate_column_width(cells) for cells in zip(*rows, strict=True)]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Mm(_TEXT_WIDTH.mm * width / sum(widths))
        font_size = Pt(min(9, max(5, round(_TEXT_WIDTH.pt / sum(widths)))))
        for row_index, cells in enumerate(rows):
            row = table.add_row()
            if row_index == 0:
                row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # python-docx has no API for it
            for table_cell, cell in zip(row.cells, cells, strict=True):
                paragraph = table_cell.paragraphs[0]
                paragraph.style, paragraph.paragraph_format.keep_with_next = cell_style, row_index == 0
                text = f"{cell.text}\n{cell.detail}" if cell.detail else cell.text
                run = paragraph.add_run(canvas.replace_invalid_xml_characters(text))
                run.bold, run.font.size = row_index == 0, font_size
                if cell.dimmed:
                    run.font.color.rgb = RGBColor(128, 128, 128)
                if cell.sort_key is not None:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        self.add_paragraph(block.caption, _NOTE_STYLE)

    def _convert_word_lists(self, block: WordLists) -> Table:
        translate = self._translate
        rows = [
            [
                Cell(word_list.title),
                Cell(translate.join_items(f"{word} {count:,}" for word, count in word_list.frequent_words)),
                Cell(translate.join_items(word_list.distinctive_words)),
            ]
            for word_list in block.lists
        ]
        return Table(
            block.title, ["", translate("Frequent", "高频词"), translate("Distinctive", "特征词")], rows
        )
