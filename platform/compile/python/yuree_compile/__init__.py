"""The part of yuree-compile that runs beside IREE's tools, in their Python."""
