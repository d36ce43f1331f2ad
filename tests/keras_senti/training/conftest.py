import pandas as pd
import pytest


@pytest.fixture(scope="session")
def labelled_file(toy_posts, tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "posts.csv"
    pd.DataFrame({"text": toy_posts[0], "label": toy_posts[1]}).to_csv(file, index=False)
    return file
