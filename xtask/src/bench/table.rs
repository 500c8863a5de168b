//! The results, as Markdown tables.

use std::fmt::Write;

use super::cases::Group;
use super::contestants::Contestant::{self, Cpu, Litert, LlvmCpu, TunedVmvx, Vmla, Vmvx};
use super::contestants::{CONTESTANTS, Details};

/// Nanoseconds for one call, in the order of [`CONTESTANTS`].
pub type Times = [Option<f64>; CONTESTANTS.len()];

/// A title, the slower contestant and the faster.
const RATIOS: [(&str, Contestant, Contestant); 5] = [
    ("vmla over LiteRT", Litert, Vmla),
    ("vmla over IREE vmvx", Vmvx, Vmla),
    ("vmla over tuned", TunedVmvx, Vmla),
    ("vmla over llvm-cpu", LlvmCpu, Vmla),
    ("cpu over llvm-cpu", LlvmCpu, Cpu),
];

pub struct Row {
    pub name: String,
    pub group: Group,
    pub times: Times,
    pub details: Details,
}

impl Row {
    pub fn ratio(&self, slower: Contestant, faster: Contestant) -> Option<f64> {
        Some(self.times[slower as usize]? / self.times[faster as usize]?)
    }
}

pub fn render(rows: &[Row]) -> String {
    let mut text = header("Milliseconds", CONTESTANTS.map(Contestant::title));
    for row in rows {
        line(&mut text, &row.name, row.times.map(|time| figure(time.map(|ns| ns / 1e6))));
    }

    let details = ["Load and first call, ms", "Arena, bytes", "Slow"];
    text += "\n";
    text += &header("Speed-up", RATIOS.map(|ratio| ratio.0).into_iter().chain(details));
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        for row in group {
            let details = [
                figure(Some((row.details.load_ns + row.details.first_call_ns) / 1e6)),
                row.details.peak_arena_bytes.to_string(),
                format!("{:.1}%", 100.0 * row.details.slow_share()),
            ];
            let ratios = RATIOS.map(|(_, slower, faster)| figure(row.ratio(slower, faster)));
            line(&mut text, &row.name, ratios.into_iter().chain(details));
        }
        let means = RATIOS.map(|(_, slower, faster)| {
            figure(geometric_mean(group.iter().map(|row| row.ratio(slower, faster))))
        });
        let name = format!("**Geometric mean of these {}**", group.len());
        line(&mut text, &name, means.into_iter().chain(details.map(|_| String::new())));
    }
    text
}

pub fn header<'t>(corner: &str, titles: impl IntoIterator<Item = &'t str>) -> String {
    let titles = Vec::from_iter(titles);
    format!("| {corner} | {} |\n|---|{}\n", titles.join(" | "), "--:|".repeat(titles.len()))
}

pub fn line(text: &mut String, name: &str, cells: impl IntoIterator<Item = String>) {
    let _ = writeln!(text, "| {name} | {} |", Vec::from_iter(cells).join(" | "));
}

/// Three significant digits, or a dash.
pub fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| {
        let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
        format!("{value:.decimals$}")
    })
}

/// `None` if any value is missing.
pub fn geometric_mean(values: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = values.len() as f64;
    Some(values.product::<Option<f64>>()?.powf(1.0 / count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_needs_every_value() {
        assert_eq!(geometric_mean([Some(4.0), Some(100.0)].into_iter()), Some(20.0));
        assert_eq!(geometric_mean([Some(4.0), None].into_iter()), None);
    }

    #[test]
    fn figures_have_three_digits() {
        let figures = [Some(0.001234), Some(12.34), Some(1234.4), None].map(figure);
        assert_eq!(figures, ["0.00123", "12.3", "1234", "-"]);
    }
}
