"""The commands on DATA folders."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError

Folder = Annotated[Path, Argument(metavar="DIR")]


def download(
    folder: Folder,
    train: Annotated[
        bool, Option("--train", help="Also fetch the training files, which the paper does not use.")
    ] = False,
    masks: Annotated[
        bool, Option("--masks", help="Fetch all scenes' masks (397 MB) and the test questions, and no annotations.")
    ] = False,
    url: Annotated[str | None, Option("--url", metavar="URL", help="A mirror.  [default: the official site]")] = None,
) -> None:
    """Fetch CLEVRER's validation questions, with annotations or masks. Running it again resumes it."""
    from physicsformer.data.clevrer import download

    download.download(folder, url or download.OFFICIAL_URL, train, masks)


def check_data(folder: Folder, tracks: TrackFlags) -> None:
    """Read all of a DATA folder, and say what it holds and what is missing."""
    from physicsformer.data.readers.folder import DataFolder
    from physicsformer.data.readers.inventory import take_inventory
    from physicsformer.pipeline.films import read_film

    inventory = take_inventory(DataFolder(folder, tracks.recording(), read_film))
    print(
        "\n".join(
            [*(f"found    {line}" for line in inventory.found), *(f"MISSING  {line}" for line in inventory.faults)]
        )
    )
    if inventory.faults:
        raise UserError(
            f"{folder}: not whole, first {inventory.faults[0]}; `physicsformer download` has the official files"
        )
