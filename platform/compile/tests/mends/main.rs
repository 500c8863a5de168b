//! Each mend gives the right answer, and is still needed: a test fails once the tools are right
//! without its mend, which can then be deleted.

mod chained_globals;
mod copied_results;
mod harness;
mod i48_constants;
mod nan_comparisons;
mod narrow_integers;
mod nested_globals;
mod onnx_corners;
mod onnx_networks;
mod overlapping_writes;
mod slow_convolutions;
mod tables;
mod tolerance;
mod transposed_convolution;
mod unsigned_results;
