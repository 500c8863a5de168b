//! The flags that say what becomes of results.

use clap::{Args, ValueEnum};
use yuree_std::Tolerance;

use super::{Output, values};

#[derive(Args)]
#[command(rename_all = "snake_case", next_help_heading = "Results")]
pub struct ResultFlags {
    /// Where the next result goes: - prints it, @FILE replaces a file, +FILE appends, nothing drops it.
    /// One @FILE.npz takes all results, under their names
    #[arg(long, value_name = "PLACE", num_args = 0..=1, default_missing_value = "")]
    pub output: Vec<Output>,

    /// Print at most this many elements of a tensor; -1 prints all
    #[arg(long, value_name = "N", default_value = "1024", allow_negative_numbers = true, value_parser = values::element_count)]
    pub output_max_element_count: usize,

    /// What the next result must be, written as for --input, or (ignored)
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub expected_output: Vec<String>,

    /// The absolute tolerance for f16
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f16, value_parser = values::threshold)]
    expected_f16_threshold: f64,

    /// The absolute tolerance for bf16
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.bf16, value_parser = values::threshold)]
    expected_bf16_threshold: f64,

    /// The absolute tolerance for f32
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f32, value_parser = values::threshold)]
    expected_f32_threshold: f64,

    /// The absolute tolerance for f64
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f64, value_parser = values::threshold)]
    expected_f64_threshold: f64,

    /// The relative tolerance, added to the absolute one
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.relative, value_parser = values::threshold)]
    expected_rtol: f64,

    /// Compare floats within the tolerances, or byte for byte
    #[arg(long, value_name = "MODE", default_value = "approximate")]
    equality_mode: EqualityMode,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum EqualityMode {
    Approximate,
    Exact,
}

impl ResultFlags {
    pub fn tolerance(&self) -> Tolerance {
        Tolerance {
            exact: self.equality_mode == EqualityMode::Exact,
            f16: self.expected_f16_threshold,
            bf16: self.expected_bf16_threshold,
            f32: self.expected_f32_threshold,
            f64: self.expected_f64_threshold,
            relative: self.expected_rtol,
        }
    }
}
