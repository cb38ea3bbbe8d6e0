"""One reader for each kind of file: `read(path, options) -> list[Recording]`."""
