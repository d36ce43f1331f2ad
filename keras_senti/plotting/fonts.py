"""Selection of a Chinese font for matplotlib."""

from matplotlib import font_manager

# TrueType fonts come first: matplotlib embeds a font with CFF outlines in a PDF as if it were TrueType.
_CHINESE_FONTS = [
    *["Microsoft YaHei", "Heiti SC", "Arial Unicode MS", "SimHei", "WenQuanYi Micro Hei"],
    *["PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC", "Noto Sans SC", "Noto Sans CJK JP"],
    "Source Han Sans SC",
]


def find_font_family() -> list[str]:
    """Return the first installed Chinese font, if any, followed by matplotlib's default font."""
    installed_fonts = set(font_manager.get_font_names())
    return [*[font for font in _CHINESE_FONTS if font in installed_fonts][:1], "DejaVu Sans"]
