import pytest

from data_builders.io.downloads import Download


@pytest.fixture
def published(monkeypatch, tmp_path):
    """A stub for the published files: a dict from path to text or bytes."""
    files = {}

    def read_stub(download):
        content = files[download.path]
        return content.encode() if isinstance(content, str) else content

    monkeypatch.setattr(Download, "read", read_stub)
    monkeypatch.setenv("KERAS_SENTI_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return files


@pytest.fixture
def write_full_ncov():
    """A function that writes (text, code) rows into a directory, in the layout of the competition's file."""

    def write_file(directory, rows, encoding="gb18030"):
        lines = ["微博id,微博发布时间,发布人账号,微博中文内容,微博图片,微博视频,情感倾向"]
        lines += [f"{i} ,01月01日 23:38,用户{i},{text},[],[],{code}" for i, (text, code) in enumerate(rows)]
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / "nCoV_100k_train.labled.csv"
        path.write_bytes("\r\n".join([*lines, ""]).encode(encoding))
        return path

    return write_file
