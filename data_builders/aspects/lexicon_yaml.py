"""The YAML syntax of aspect lexicons, as people type it on a Chinese keyboard."""

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from data_builders.errors import InputError
from data_builders.io.decoding import read_text

SYNTAX_HINT = "Write each aspect as in 价格: [优惠, 太贵]."
MAX_FILE_BYTES = 1_000_000
_MAX_DEPTH = 20
# What an input method, the tab key or a word processor produces where YAML requires ASCII.
_ASCII_SYNTAX = str.maketrans(
    {"：": ": ", "，": ", ", "\t": "  ", "\u3000": "  ", "\xa0": " ", "\ufeff": ""}
    | dict(zip("【】［］“”＃", '[][]""#', strict=True))
)
_CODE_FENCE = re.compile("(?m)^```[a-z]*$")  # around a lexicon copied from a chat or a web page
_QUOTED = re.compile(r"""(?<![^\s\[,])("(?:[^"\\\n]|\\.){0,1000}"|'(?:[^'\n]|''){0,1000}')""")
# An unquoted name with a full-width colon, before an ASCII colon: 价格：贵: [优惠]
_NAME_WITH_COLON = re.compile(r"""(?m)^( *)([^\s"'#\[{：][^:：\n"\[]*：[^:\n"\[]*)(?=: \[)""")
_MISSING_SPACE = re.compile(r"""(?m)^([^:\n"'\[]+):(?=\S)""")
# A private-use character stands in for the # of a hashtag, so that YAML does not start a comment there.
_HASH_PLACEHOLDER = "\ue023"
_HASHTAG_BODY = r"#[^\s#:](?:[^#:\n]{0,38}[^\s#:])?#"
_HASHTAG = re.compile(
    rf"(?m)^{_HASHTAG_BODY}(?=:)|(?<=.){_HASHTAG_BODY}(?=[\s#,、;；/|\]:]|$)|(?<=[,\[-]) {{0,3}}#(?=[^\s#])"
)
_POSSIBLE_HASHTAG = re.compile(r"""^ *[^\s#][^\]"'#]* (#[^\s#]+)""")


def compose_lexicon(path: Path) -> yaml.Node | None:
    """Parse `path` into YAML nodes, which keep line numbers, duplicate names, and `no` or `010` as text."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Pass an aspect lexicon, such as the one that topics writes.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: an aspect lexicon has at most {MAX_FILE_BYTES:,} bytes. {SYNTAX_HINT}")
    text = _normalize_syntax(read_text(path))
    try:
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):  # libyaml's composer recurses with no limit
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise yaml.YAMLError
        root = yaml.compose(text, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line_number = (mark.line + 1) if (mark := error.context_mark or error.problem_mark) else 1
        raise InputError(
            f"{path}, line {line_number}: {error.problem}. Check its brackets, colon and indentation. "
            f"{SYNTAX_HINT}"
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path}: this is not an aspect lexicon. {SYNTAX_HINT}") from None
    for line_number, line in enumerate(text.split("\n"), 1):
        if match := _POSSIBLE_HASHTAG.match(line):
            logging.getLogger(__name__).warning(
                f"{path}, line {line_number}: {match[1]} starts a comment. Quote it if it is a keyword."
            )
    return root


def get_scalar_text(node: yaml.ScalarNode) -> str:
    """Return the text of a scalar from `compose_lexicon`."""
    return node.value.replace(_HASH_PLACEHOLDER, "#")


def _normalize_syntax(text: str) -> str:
    text = _CODE_FENCE.sub("", re.sub("\r\n?", "\n", text))
    text = _NAME_WITH_COLON.sub(lambda match: match[1] + json.dumps(match[2], ensure_ascii=False), text)
    parts = _QUOTED.split(text)
    parts[::2] = [part.translate(_ASCII_SYNTAX) for part in parts[::2]]
    text = _MISSING_SPACE.sub(r"\1: ", "".join(parts))
    return _HASHTAG.sub(lambda match: match[0].replace("#", _HASH_PLACEHOLDER), text)


class _LexiconDumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        needs_quotes = data != data.translate(_ASCII_SYNTAX) or re.search("[#:/|／｜]", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if needs_quotes else None)


_LexiconDumper.add_representer(str, _LexiconDumper.represent_str)


def format_lexicon(aspects: Mapping[str, list[str]]) -> str:
    """Return YAML for `aspects`, with quotes around every string that reading would otherwise alter."""
    return yaml.dump(
        aspects,
        Dumper=_LexiconDumper,
        allow_unicode=True,
        sort_keys=False,
        default_flow_style=None,
        width=MAX_FILE_BYTES,
    )
