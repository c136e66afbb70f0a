import pytest

from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.bags.topics import IMAGES, INFO, find_topics


def find(*topics, **given):
    types = {topic: INFO if "info" in topic else IMAGES["compressed" in topic] for topic in topics}
    return find_topics(types, given, "/stereo")


@pytest.mark.parametrize(
    ("image", "info", "sides", "raw"),
    [
        ("/camera/camera/{}/image_rect_raw", "/camera/camera/{}/camera_info", ("infra1", "infra2"), False),
        ("/zed/zed_node/{}/color/rect/image", "/zed/zed_node/{}/color/rect/camera_info", ("left", "right"), False),
        ("/{}/image_raw", "/{}/camera_info", ("cam0", "cam1"), True),
        ("/{}_camera/image_raw/compressed", "/{}_camera/camera_info", ("left", "right"), True),
        ("/kitti/camera_gray_{}/image", "/kitti/camera_gray_{}/camera_info", ("left", "right"), False),
        ("/crawler/{}/image", "/crawler/{}/camera_info", ("left", "right"), False),
        ("/direct/{}/image_raw", "/direct/{}/camera_info", ("left", "right"), True),
        ("/stereo/{}_image", "/stereo/{}_camera_info", ("left", "right"), False),
        ("/left_arm/{}/image_rect", "/left_arm/{}/camera_info", ("left", "right"), False),
        ("/depth_camera/{}/image_rect", "/depth_camera/{}/camera_info", ("left", "right"), False),
    ],
)
def test_drivers_names_are_recognised(image, info, sides, raw):
    wanted = [pattern.format(side) for pattern in (image, info) for side in sides]
    others = ["/camera/camera/color/image_raw", "/camera/camera/color/camera_info", "/camera_info"]
    others += [f"/front/{side}/depth/image_rect" for side in ("left", "right")]
    found = find(*others, *wanted)
    assert [found.left_image, found.right_image, found.left_camera_info, found.right_camera_info] == wanted
    assert found.rectify == raw


def test_one_camera_in_many_forms_is_not_ambiguous():
    forms = ("image_raw", "image_rect", "image_rect/compressed", "image_rect_color", "camera_info")
    topics = [f"/{side}/{form}" for side in ("left", "right") for form in forms]
    assert (find(*topics).left_image, find(*topics).left_color_image) == ("/left/image_rect", "/left/image_rect_color")
    assert find(*topics, rectify="true").right_image == "/right/image_raw"
    assert find(*topics, left_image="left/image_rect_color").right_image == "/right/image_rect_color"


def test_another_cameras_calibration_is_never_taken():
    found = find("/a/left/image", "/a/right/image", "/a/camera_info", "/b/left/camera_info", "/a/leftover/camera_info")
    assert (found.left_camera_info, found.right_camera_info) == ("", "")


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({}, "has images on /a/image, /b/image. Give --left-image"),
        ({"left_image": "/c"}, "`left_image` is /c, but the bag has such messages on /a/image, /b/image"),
        ({"left_image": "/a/image", "right_image": "a/image"}, "given as both views"),
        ({"side_by_side": True}, "Give --side-by-side-image"),
    ],
)
def test_what_cannot_be_found_is_listed(given, reason):
    with pytest.raises(InputError, match=reason):
        find("/a/image", "/b/image", **given)


@pytest.mark.parametrize(("image", "info"), [("image_raw", "camera_info_raw"), ("image_rect", "camera_info")])
def test_raw_and_rectified_images_each_take_their_own_camera_info(image, info):
    found = find(
        *(f"/zed/{side}/{name}" for side in ("left", "right") for name in (image, "camera_info", "camera_info_raw"))
    )
    assert found.right_camera_info == f"/zed/right/{info}"


def test_the_topics_that_the_node_would_read_settle_a_choice():
    found = find(*(f"/{camera}/{side}/image_rect" for camera in ("rear", "stereo") for side in ("left", "right")))
    assert found.left_image == "/stereo/left/image_rect"
