"""What a search of the import graph finds."""

Routes = dict[str, str | None]  # each file reached, and the one through which it was


def chain(routes: Routes, path: str) -> list[str]:
    """From a file that was reached back to where the search began."""
    files = [path]
    while (through := routes[files[-1]]) is not None:
        files.append(through)
    return files
