import numpy as np

from veinaudit.synthetic.scenes import draw_scene


def test_scenes_follow_their_seed_and_are_of_every_kind():
    first, second = ([draw_scene(rng) for _ in range(60)] for rng in map(np.random.default_rng, (0, 0)))
    for scene, again in zip(first, second, strict=True):
        np.testing.assert_array_equal(scene.image, again.image)
        assert 0 <= min(scene.image.min(), scene.mask.min()) <= max(scene.image.max(), scene.mask.max()) <= 1
    assert {(scene.has_finger, scene.is_crop) for scene in first} == {
        (False, False),
        (True, False),
        (True, True),
    }
