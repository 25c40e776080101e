"""The `hf-covers` command. It lives beside the package so that `--help` does not load torch."""
