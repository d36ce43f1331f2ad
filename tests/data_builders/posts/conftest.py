import pytest

from data_builders import read_posts


@pytest.fixture
def read_content(tmp_path):
    """Save `content` as a file and return its posts as {column: values}, with the key `reading` added."""

    def save_and_read(content, name="posts.csv", encoding="utf-8", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        frame = read_posts(path, **options)
        if "time" in frame:
            frame["time"] = frame["time"].dt.strftime("%m-%d %H:%M")
        return frame.astype(object).where(frame.notna(), None).to_dict("list") | frame.attrs

    return save_and_read
