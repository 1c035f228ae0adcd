import time

from textattack_nmt.runtime import conversions


def test_the_least_recently_used_conversion_is_evicted_by_size(tmp_path, monkeypatch):
    monkeypatch.setenv("NMT_ATTACK_CACHE", str(tmp_path))
    monkeypatch.setattr(conversions, "MAX_CACHE_BYTES", 2500)
    directories = {}
    for key in "abcad":
        with conversions.open_cached_conversion(key, lambda path: (path / "model").write_bytes(bytes(1000))) as path:
            directories[key] = path
        time.sleep(0.02)  # The resolution of modification times.
    assert [key for key, path in directories.items() if path.exists()] == ["a", "c", "d"]
