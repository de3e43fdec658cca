"""What holds for every compiled function."""

import importlib
import pkgutil

from numba.extending import is_jitted

import extractors
import veinaudit


def test_kernels_are_cached_and_let_other_threads_run():
    names = [
        m.name
        for top in (veinaudit, extractors)
        for m in pkgutil.walk_packages(top.__path__, f"{top.__name__}.")
    ]
    found = [
        item for name in names for item in vars(importlib.import_module(name)).values() if is_jitted(item)
    ]
    kernels = [kernel for kernel in found if kernel.targetoptions.get("inline") != "always"]
    assert len(kernels) > 20
    for kernel in kernels:
        assert kernel.targetoptions.get("nogil"), kernel
        assert not kernel.targetoptions.get("fastmath"), kernel
        assert kernel.stats.cache_path, kernel
