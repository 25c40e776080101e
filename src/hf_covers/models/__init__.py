"""One folder a model family, in transformers' own pattern."""
