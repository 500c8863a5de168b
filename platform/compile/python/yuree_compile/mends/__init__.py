"""One file for each fault of the tools. See `mending`."""
