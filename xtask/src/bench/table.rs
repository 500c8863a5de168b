//! The results, as a Markdown table.

const MLPERF_TINY: [&str; 8] = [
    "ad_f32",
    "ad_int8",
    "kws_f32",
    "kws_int8",
    "resnet8_f32",
    "resnet8_int8",
    "vww_f32",
    "vww_int8",
];

const HEADER: &str = "\
| Model            | IREE vmvx, ms | Yuree, ms | Speed-up | Load, ms | Peak arena, bytes |
|------------------|--------------:|----------:|---------:|---------:|------------------:|
";

pub struct Row {
    pub name: String,
    pub upstream_ns: f64,
    pub yuree_ns: f64,
    pub load_ns: f64,
    pub peak_arena_bytes: u64,
}

impl Row {
    fn speed_up(&self) -> f64 {
        self.upstream_ns / self.yuree_ns
    }
}

pub fn render(rows: &[Row]) -> String {
    let mut text = HEADER.to_owned();
    for row in rows {
        text += &format!(
            "| {:<16} | {:>13.4} | {:>9.4} | {:>7.1}x | {:>8.2} | {:>17} |\n",
            row.name,
            row.upstream_ns / 1e6,
            row.yuree_ns / 1e6,
            row.speed_up(),
            row.load_ns / 1e6,
            row.peak_arena_bytes,
        );
    }
    if let Some(mean) = mlperf_tiny_mean(rows) {
        text += &format!("\nGeometric mean over the eight MLPerf Tiny models: {mean:.1}x\n");
    }
    text
}

/// The geometric mean of the speed-ups, if all eight models were timed.
fn mlperf_tiny_mean(rows: &[Row]) -> Option<f64> {
    let speed_up = |name| rows.iter().find(|row| row.name == name).map(Row::speed_up);
    let product: f64 = MLPERF_TINY.into_iter().map(speed_up).product::<Option<_>>()?;
    Some(product.powf(1.0 / MLPERF_TINY.len() as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(name: &str, speed_up: f64) -> Row {
        Row {
            name: name.to_owned(),
            upstream_ns: speed_up * 1e6,
            yuree_ns: 1e6,
            load_ns: 1e5,
            peak_arena_bytes: 4096,
        }
    }

    #[test]
    fn the_mean_covers_exactly_the_mlperf_tiny_models() {
        let speed_up = |name: &str| if name.ends_with("f32") { 4.0 } else { 100.0 };
        let mut rows = Vec::from(MLPERF_TINY.map(|name| row(name, speed_up(name))));
        rows.push(row("hello_world_f32", 1.0));
        assert!(render(&rows).ends_with("models: 20.0x\n"));
        assert!(!render(&rows[1..]).contains("mean"));
    }
}
