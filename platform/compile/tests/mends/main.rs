//! Each mend gives the right answer, and is still needed: a test fails once the tools are right
//! without its mend, which can then be deleted.

mod copied_results;
mod harness;
mod i48_constants;
mod nan_comparisons;
mod narrow_integers;
mod nearest_resize;
mod onnx_corners;
mod overlapping_writes;
mod quantize;
mod slow_convolutions;
mod tables;
mod tolerance;
mod unsigned_results;
