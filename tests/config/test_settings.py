import subprocess
import sys
import tomllib

import pytest
import tomli_w
from pydantic import ValidationError

from veinaudit.config.audit import AuditSettings
from veinaudit.config.base import plain


def test_settings_survive_toml_and_refuse_nonsense():
    settings = AuditSettings(
        operating_points=["EER", "fmr = 1e-3"], threshold=0.25, region_groups={"a": ["b"]}
    )
    assert [str(point) for point in settings.points] == ["eer", "fmr=0.001", "threshold=0.25"]
    assert str(settings.main_point) == "threshold=0.25"
    assert AuditSettings(**tomllib.loads(tomli_w.dumps(plain(settings)))) == settings
    for wrong in (
        {"sead": 1},
        {"operating_points": ["fmr=5"]},
        {"findings_point": "fmr"},
        {"max_ratio": 1},
        {"band": (1.1, 2)},
    ):
        with pytest.raises(ValidationError):
            AuditSettings(**wrong)


def test_settings_import_nothing_heavy():
    code = "import sys, veinaudit.config.settings; assert not {'numpy', 'pandas'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
