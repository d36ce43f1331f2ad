import pytest

from data_builders.posts.gazetteer import CITIES
from data_builders.posts.provinces import PROVINCES, parse_province


@pytest.mark.parametrize(
    ("expected", "locations"),
    [
        ("湖北", "湖北|湖北省|来自湖北|发布于 湖北|IP属地：湖北|湖北 武汉|湖北武汉|武汉市|武汉·光谷|Hubei"),
        ("湖北", "恩施土家族苗族自治州|中国 湖北|7-6 23:48\n 来自湖北|湖北省武汉市洪山区"),
        ("广东", "3天前·广东|03-01 广东|昨天 12:30广东|编辑于 2025-03-01 广东"),
        ("内蒙古", "内蒙古自治区|锡林郭勒盟"),
        ("新疆", "新疆维吾尔自治区|喀什地区"),
        ("香港", "中国香港|香港特别行政区"),
        ("北京", "北京 朝阳区|北京朝阳区"),
        ("青海", "海南藏族自治州"),
        ("海外", "海外 美国|日本|发布于 印度尼西亚|蒙古国"),
        (None, "其他|中国|未知|南京路步行街|北海道|朝阳区|来自iPhone客户端|中山公园|"),
    ],
)
def test_parse_province(expected, locations):
    assert {location: parse_province(location) for location in locations.split("|")} == dict.fromkeys(
        locations.split("|"), expected
    )


def test_every_city_maps_to_its_province():
    assert len(PROVINCES) == 34
    for name, cities in CITIES.items():
        assert {parse_province(location) for location in [name, *cities.split()]} == {name}
