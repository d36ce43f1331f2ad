"""Reading users' files of posts: column detection, times and provinces."""

from data_builders.io.files import Paths
from data_builders.posts.hints import read_raw_tables
from data_builders.posts.options import ReadOptions
from data_builders.posts.provinces import OVERSEAS, PROVINCES
from data_builders.posts.read_report import ReadReport
from data_builders.posts.reader import PostReader, read_posts
from data_builders.posts.text_column import NoTextError

__all__ = [
    "OVERSEAS",
    "PROVINCES",
    "NoTextError",
    "Paths",
    "PostReader",
    "ReadOptions",
    "ReadReport",
    "read_posts",
    "read_raw_tables",
]
