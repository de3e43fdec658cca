import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veinaudit.matching import elastic, histograms, keypoints, miura_scores
from veinaudit.matching.primitives import best_chain, chain_table

seeds = st.integers(0, 2**32).map(np.random.default_rng)
densities = st.sampled_from([0, 0.02, 0.2, 0.9, 1])


@given(seeds, st.integers(1, 40), st.integers(1, 70), densities, densities)
def test_miura_equals_its_twin(rng, rows, columns, sparse, dense):
    shift = (rng.integers(min(4, (rows + 1) // 2)), rng.integers(min(6, (columns + 1) // 2)))
    references, probes = rng.random((2, rows, columns)) < sparse, rng.random((3, rows, columns)) < dense
    probes[0] = references[0]
    expected = [[naive.miura(a, b, shift) for b in probes] for a in references]
    assert np.array_equal(miura_scores(references, probes, shift), expected)


@pytest.mark.parametrize("jobs", [1, 2, -1])
def test_miura_across_blocks_and_cores(jobs):
    maps = np.random.default_rng(0).random((300, 9, 11)) < 0.3
    expected = [[naive.miura(a, b, (1, 2)) for b in maps] for a in maps[:3]]
    assert np.array_equal(miura_scores(maps[:3], maps, (1, 2), jobs), expected)


def test_miura_counts_beyond_16_bits():
    maps = np.random.default_rng(0).random((3, 300, 301)) < np.array([0.95, 0.5, 0.001])[:, None, None]
    expected = [[naive.miura(a, b, (2, 1)) for b in maps] for a in maps]
    assert np.array_equal(miura_scores(maps, maps, (2, 1)), expected)


def test_miura_takes_no_maps_and_refuses_bad_ones():
    maps = np.ones((2, 5, 5), bool)
    assert miura_scores(maps[:0], maps, (1, 1)).shape == (0, 2)
    assert miura_scores(maps, maps[:0], (1, 1)).shape == (2, 0)
    for bad in ((maps * 0.5, maps, (1, 1)), (maps, maps[:, :4], (1, 1)), (maps, maps, (3, 1))):
        with pytest.raises(ValueError, match="vein map"):
            miura_scores(*bad)


def test_miura_reference_values(real_data):
    maps = np.load(real_data / "reference/miura_match.npz")
    scores = miura_scores(maps["reference"][None], np.array([maps["genuine"], maps["impostor"]]), (18, 28))
    assert scores[0] == pytest.approx([0.382689335, 0.172906739], abs=1e-9)


@given(seeds, st.integers(1, 5), st.integers(1, 7), st.integers(1, 7))
def test_best_chain_equals_its_twin_with_ties(rng, strips, rolls, slides):
    table, path = chain_table(strips, rolls, slides), np.zeros((strips, 2), np.int64)
    gains = table[:-1, 1:-1, 1:-1] = rng.integers(-2, 3, (strips, rolls, slides))
    total = best_chain(table, np.float32(0.5), path)
    assert total == naive.chain(gains, 0.5)[0]
    assert total == gains[np.arange(strips), *path.T].sum() - 0.5 * np.abs(np.diff(path, axis=0)).sum()


@settings(max_examples=10)
@given(seeds, st.sampled_from([0.2, 0.05, 0]), st.integers(-28, 28), st.sampled_from([0, 48, -48, 13]))
def test_elastic_equals_its_twin(rng, density, down, right):
    veins = (rng.random((32, 20)) < density).repeat(2, axis=0).repeat(8, axis=1)
    pair = np.array(
        [
            elastic.pack(veins),
            elastic.pack(np.roll(veins, (down, right), (0, 1)) ^ (rng.random(veins.shape) < 0.02)),
        ]
    )
    scores = elastic.elastic_scores(pair, pair)
    assert scores[0, 1] == scores[1, 0]
    assert np.isclose(scores[0, 1], naive.elastic_candidates(*pair), atol=1e-5).any()


def test_elastic_follows_a_twisted_finger():
    veins = (np.random.default_rng(0).random((32, 20)) < 0.2).repeat(2, axis=0).repeat(8, axis=1)
    twisted = np.hstack([np.roll(strip, k - 3, axis=0) for k, strip in enumerate(np.hsplit(veins, 10))])
    assert np.array_equal(elastic.unpack(elastic.pack(veins)), veins)
    assert elastic.alignment(elastic.pack(veins), elastic.pack(twisted))[:, 0].tolist() == list(range(-3, 7))


@settings(max_examples=8)
@given(seeds, st.sampled_from([0, 1, 9, 65]), st.sampled_from([1, 9]))
def test_histograms_equal_their_twin(rng, most, other):
    a = rng.integers(0, most + 1, (32, 20, 32), np.uint8)
    b = np.roll(a, rng.integers(-3, 4, 2), (0, 1)) // 2 + rng.integers(0, other, a.shape, np.uint8)
    pair = np.array([histograms.pack(a), histograms.pack(b)])
    scores = histograms.histogram_scores(pair, pair)
    assert scores[0, 1] == scores[1, 0] == pytest.approx(naive.histogram_score(a, b), abs=1e-4)


@settings(max_examples=25)
@given(seeds, st.integers(0, keypoints.LIMIT), st.integers(0, 33))
def test_keypoints_equal_their_twin(rng, many, few):
    words = rng.integers(0, 200, (12, 128))  # few distinct descriptors, so that there are ties

    def features(count):
        points = np.column_stack([rng.integers(0, 64, count), np.sort(rng.integers(0, 160, count))])
        return points, np.uint8(
            words[rng.integers(0, 12, count)] + rng.integers(0, rng.choice([1, 50]), (count, 128))
        )

    a, b = features(many), features(few)
    pair = np.array([keypoints.pack(*a), keypoints.pack(*b)])
    scores = keypoints.keypoint_scores(pair, pair)
    assert scores[0, 1] == scores[1, 0]
    assert scores[0, 1] ** 2 == pytest.approx(naive.keypoint_score(a, b) ** 2, abs=1e-4)
