"""Training under Accelerate, driven by a recipe. It needs the `train` extra."""
