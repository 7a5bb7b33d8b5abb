"""Train one stage from a recipe. Run it again to resume; use torchrun for many GPUs or hosts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, help="A YAML file, such as those in config/recipes.")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="Folder of the run. Default: runs/ and the recipe's name."
    )
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="Replace keys, as in data.fraction=0.1.",
    )


def run(args: Namespace) -> None:
    import yaml

    from ..training.recipe import Recipe

    try:
        overrides = {key: yaml.safe_load(value) for key, value in (item.split("=", 1) for item in args.set)}
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"--set takes KEY=VALUE with a YAML value, not {' '.join(args.set)}") from error
    recipe, folder = Recipe.load(args.recipe, overrides), args.out or Path("runs", args.recipe.stem)

    from ..training.trainer import Trainer

    trainer = Trainer(recipe, folder)
    progress = trainer.run()
    if trainer.accelerator.is_main_process:
        best = f"{folder / 'best.safetensors'} has the least validation error, {progress.best:.4f}"
        print(f"{progress.step} steps in {progress.seconds / 60:.1f} min; {best}")
