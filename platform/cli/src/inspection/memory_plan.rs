//! Draws a program's memory plan: layers from left to right, and the arena from the bottom up.

use std::fmt::Write;
use std::ops::Range;

use yuree_vmla::Program;

use crate::console::printable;
use crate::failure::Failure;

/// More could not be told apart, and would take long to follow.
const MOST_LAYERS: usize = 5000;
const LEFT: f64 = 80.0;
const TOP: f64 = 64.0;
const HEIGHT: f64 = 400.0;
const BOTTOM: f64 = 110.0;
const LEAST_WIDTH: f64 = 600.0;
const LEAST_COLUMN: f64 = 14.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Input,
    Tensor,
    Result,
    Scratch,
    State,
}

const LEGEND: [(&str, &str); 5] = [
    ("input", "#009e73"),
    ("tensor", "#0072b2"),
    ("result", "#d55e00"),
    ("scratch", "#999999"),
    ("state", "#cc79a7"),
];

/// Bytes that are in use for a run of columns. Column 0 is the inputs, and the last the results.
#[derive(Debug, PartialEq)]
struct Block {
    place: Range<usize>,
    columns: Range<usize>,
    role: Role,
    is_read: bool,
}

#[derive(Default)]
struct Plan {
    blocks: Vec<Block>,
    state_bytes: usize,
}

impl Plan {
    fn of(program: Program<'_>, columns: usize) -> Self {
        let mut plan = Self { state_bytes: program.state_bytes(), ..Self::default() };
        plan.add(0..plan.state_bytes, 0..columns, Role::State);
        program.inputs().for_each(|port| plan.add(port.place(), 0..1, Role::Input));
        for (layer, column) in program.layers().zip(1..) {
            layer.reads().for_each(|place| plan.read(place, column, None));
            layer.writes().for_each(|place| plan.write(place, column));
            plan.add(layer.scratch(), column..column + 1, Role::Scratch);
        }
        program.outputs().for_each(|port| plan.read(port.place(), columns - 1, Some(Role::Result)));
        plan
    }

    fn add(&mut self, place: Range<usize>, columns: Range<usize>, role: Role) {
        self.blocks.extend((!place.is_empty()).then_some(Block {
            place,
            columns,
            role,
            is_read: false,
        }));
    }

    /// Keeps alive what was last written there, which may be in several pieces.
    fn read(&mut self, place: Range<usize>, column: usize, role: Option<Role>) {
        let mut missing = vec![place];
        for block in self.blocks.iter_mut().rev().filter(|it| it.role != Role::Scratch) {
            let Range { start, end } = block.place;
            if missing.iter().any(|it| it.start < end && start < it.end) {
                (block.columns.end, block.is_read) = (block.columns.end.max(column + 1), true);
                block.role = role.filter(|_| block.role == Role::Tensor).unwrap_or(block.role);
                let rest =
                    |it: &Range<usize>| [it.start..it.end.min(start), it.start.max(end)..it.end];
                missing = missing.iter().flat_map(rest).filter(|it| !it.is_empty()).collect();
            }
        }
    }

    /// Several layers may each write a part of one tensor.
    fn write(&mut self, place: Range<usize>, column: usize) {
        let is_unfinished = |it: &&mut Block| {
            it.role == Role::Tensor
                && !it.is_read
                && it.place.start <= place.start
                && place.end <= it.place.end
        };
        match self.blocks.iter_mut().rfind(is_unfinished) {
            Some(block) => block.columns.end = column + 1,
            None if place.end <= self.state_bytes => {}
            None => self.add(place, column..column + 1, Role::Tensor),
        }
    }
}

/// The picture, as SVG.
pub fn draw(program: Program<'_>) -> Result<String, Failure> {
    let layers = program.layers().enumerate().map(|(index, it)| format!("{index} {}", it.kind));
    let labels =
        Vec::from_iter(["inputs".into()].into_iter().chain(layers).chain(["results".into()]));
    if labels.len() > MOST_LAYERS + 2 {
        return Err(Failure::Error(format!(
            "only a program of up to {MOST_LAYERS} layers can be drawn: use --json"
        )));
    }
    let (arena, step) =
        (program.arena_bytes(), LEAST_COLUMN.max(LEAST_WIDTH / labels.len() as f64));
    let x = |column: usize| LEFT + step * column as f64;
    let y = |offset: usize| TOP + HEIGHT * (1.0 - offset as f64 / arena as f64);
    let (right, name) = (
        x(labels.len()),
        printable(program.name()).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
    );

    let mut svg = String::new();
    let mut add = |element: std::fmt::Arguments<'_>| _ = writeln!(svg, "{element}");
    add(format_args!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{:.0}" height="{}" font-family="sans-serif" font-size="12">"#,
        right + 20.0,
        TOP + HEIGHT + BOTTOM
    ));
    add(format_args!(r#"<rect width="100%" height="100%" fill="white"/>"#));
    add(format_args!(
        r#"<text x="{LEFT}" y="24" font-size="15">{name}: an arena of {arena} bytes</text>"#
    ));
    for ((role, colour), at) in LEGEND.into_iter().zip((0..).step_by(90)) {
        let left = LEFT + f64::from(at);
        add(format_args!(
            r#"<rect x="{left}" y="37" width="12" height="12" fill="{colour}" fill-opacity="0.6"/>"#
        ));
        add(format_args!(r#"<text x="{}" y="47">{role}</text>"#, left + 17.0));
    }
    for offset in (0..arena).step_by((arena / 8).next_power_of_two()) {
        let level = y(offset);
        add(format_args!(r##"<path d="M{LEFT} {level:.1}H{right:.1}" stroke="#ddd"/>"##));
        add(format_args!(
            r#"<text x="{}" y="{:.1}" text-anchor="end">{offset}</text>"#,
            LEFT - 6.0,
            level + 4.0
        ));
    }
    for (column, label) in labels.iter().enumerate() {
        let place =
            format!("translate({:.1} {})", x(column) + step / 2.0 + 4.0, TOP + HEIGHT + 8.0);
        add(format_args!(
            r#"<text transform="{place} rotate(-90)" text-anchor="end">{label}</text>"#
        ));
    }
    for Block { place, columns, role, .. } in Plan::of(program, labels.len()).blocks {
        let ((role, colour), top) = (LEGEND[role as usize], y(place.end));
        add(format_args!(
            r#"<rect x="{:.1}" y="{top:.1}" width="{:.1}" height="{:.1}" fill="{colour}" fill-opacity="0.45" stroke="{colour}"><title>{role} of {} bytes at {}</title></rect>"#,
            x(columns.start) + 1.0,
            step * columns.len() as f64 - 2.0,
            (y(place.start) - top).max(0.5),
            place.len(),
            place.start
        ));
    }
    add(format_args!("</svg>"));
    Ok(svg)
}

#[test]
fn a_tensor_lasts_from_its_first_write_to_its_last_read() {
    let mut plan = Plan::default();
    plan.add(0..8, 0..1, Role::Input);
    plan.write(8..40, 1);
    plan.read(0..8, 2, None);
    plan.write(16..24, 2);
    plan.read(8..40, 3, None);
    plan.write(0..4, 3);
    plan.write(4..12, 4);
    plan.read(0..12, 5, Some(Role::Result));
    let found = Vec::from_iter(plan.blocks.into_iter().map(|it| (it.place, it.columns, it.role)));
    let (input, tensor) = ((0..8, 0..3, Role::Input), (8..40, 1..4, Role::Tensor));
    assert_eq!(found, [input, tensor, (0..4, 3..6, Role::Result), (4..12, 4..6, Role::Result)]);
}
