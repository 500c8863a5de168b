//! The results as an SVG chart: a row for each case, and a mark for each contestant.

use super::contestants::Contestant::{self, Cpu, Litert, LlvmCpu, TunedVmvx, Vmla, Vmvx};
use super::table::Row;

/// Each contestant's colour and outline. Yuree's are filled.
const MARKS: [(Contestant, &str); 5] = [
    (TunedVmvx, r##"r="5" fill="none" stroke="#777" stroke-width="2""##),
    (LlvmCpu, r##"r="6" fill="none" stroke="#0072b2" stroke-width="2""##),
    (Litert, r##"r="5" fill="none" stroke="#009e73" stroke-width="2""##),
    (Cpu, r##"r="3.5" fill="#0072b2""##),
    (Vmla, r##"r="6" fill="#d55e00""##),
];
const WIDTH: f64 = 820.0;
const LEFT: f64 = 170.0;
const TOP: f64 = 70.0;
const ROW: f64 = 22.0;
const DECADE: f64 = 150.0;

pub fn render(rows: &[Row]) -> String {
    let bottom = TOP + ROW * rows.len() as f64;
    let x = |ratio: f64| (LEFT + DECADE * ratio.log10()).clamp(LEFT - 30.0, WIDTH - 10.0);
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        let words = words.replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{words}</text>"#)
    };
    let line = |[x1, y1, x2, y2]: [f64; 4]| {
        format!(r##"<path d="M{x1:.0} {y1:.0}L{x2:.0} {y2:.0}" stroke="#ddd"/>"##)
    };
    let mark =
        |x: f64, y: f64, style: &str| format!(r#"<circle cx="{x:.0}" cy="{y:.0}" {style}/>"#);

    let height = bottom + 30.0;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(WIDTH / 2.0, 20.0, "middle", "Times as fast as IREE's vmvx, on one thread"),
    ];
    for ((contestant, style), index) in MARKS.iter().rev().zip(0..) {
        let left = 130.0 + 130.0 * f64::from(index);
        parts.extend([
            mark(left, 42.0, style),
            text(left + 12.0, 47.0, "start", contestant.title()),
        ]);
    }
    for ratio in [1.0, 10.0, 100.0, 1000.0, 10_000.0] {
        parts.push(line([x(ratio), TOP - 10.0, x(ratio), bottom]));
        parts.push(text(x(ratio), bottom + 18.0, "middle", &ratio.to_string()));
    }
    for (row, index) in rows.iter().zip(0..) {
        let y = TOP + ROW * f64::from(index);
        parts.extend([
            line([LEFT - 30.0, y, WIDTH - 10.0, y]),
            text(LEFT - 40.0, y + 4.0, "end", &row.name),
        ]);
        for (contestant, style) in MARKS {
            parts.extend(row.ratio(Vmvx, contestant).map(|ratio| mark(x(ratio), y, style)));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
