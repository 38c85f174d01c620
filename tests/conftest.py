"""The `.ieo` files under `tests/` are inputs to tests, and many are false or broken on purpose."""

collect_ignore_glob = ["*.ieo"]
