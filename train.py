"""Train a model by a recipe: accelerate launch train.py recipes/NAME.yaml [--any_field VALUE]..."""

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="docs/training.md lists the fields.", allow_abbrev=False
    )
    parser.add_argument("recipe", type=Path)
    arguments, overrides = parser.parse_known_args()

    from transformers.utils.logging import disable_progress_bar

    from hf_covers.errors import InputError
    from hf_covers.extras import require

    disable_progress_bar()
    try:
        require("train", "training")
        from hf_covers.training.plan import train
        from hf_covers.training.recipe import read_recipe

        train(read_recipe(arguments.recipe, overrides))
    except InputError as error:
        sys.exit(f"train.py: {error}")


if __name__ == "__main__":
    main()
