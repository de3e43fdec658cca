import numpy as np
import pandas as pd
import pytest
from running import scores

import veinaudit

pytestmark = pytest.mark.usefixtures("no_report")


def test_embeddings_are_scored_by_cosine(table, tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(16, 24)).repeat(3, axis=0) + rng.normal(0, 0.2, (48, 24))
    vectors[5] = np.nan
    order = rng.permutation(48)
    result = veinaudit.run_embeddings(
        vectors[order], table.drop(columns="path").iloc[order], tmp_path, quiet=True
    )
    rows = order[pd.read_csv(tmp_path / "private/samples.csv")["path"].str.strip("embdings[]").astype(int)]
    unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[rows]
    np.testing.assert_allclose(scores(tmp_path, "cosine"), unit @ unit.T, atol=1e-6)
    assert result.performance[["failed_images", "eer"]].to_numpy().tolist() == [[1, 0]]
