//! The imports that work on tiled matrices.

use fastrand::Rng;

use crate::{Invocation, View, dispatch, element, run, set_element, word};

const F32: u32 = 1;
const I8: u32 = 2;
const I32: u32 = 3;
const ACCUMULATE: u32 = 0x100;
const TRANSPOSE_INNER: u32 = 0x100;
const TRANSPOSE_OUTER: u32 = 0x200;
const TRANSPOSES: [u32; 4] =
    [0, TRANSPOSE_INNER, TRANSPOSE_OUTER, TRANSPOSE_INNER | TRANSPOSE_OUTER];

#[test]
fn mmt4d() {
    let rng = &mut Rng::with_seed(4);
    for flags in [F32, I8, F32 | ACCUMULATE, I8 | ACCUMULATE] {
        for tile in [[8, 8, 4], [1, 8, 4], [8, 1, 1], [3, 5, 2], [1, 1, 1], [16, 17, 3]] {
            for counts in [[2, 3, 2], [1, 1, 1], [3, 2, 40], [2, 2, 0], [0, 2, 2]] {
                let (call, expected) = tiled_product(rng, flags, tile, counts);
                call.assert_gives(&expected);
            }
        }
        let (call, _) = tiled_product(rng, flags, [3, 5, 2], [2, 3, 2]);
        call.assert_checks_its_buffers();
        call.assert_checks_numbers([1, 2, 4, 5, 7, 8, 9, 10, 11]);
        for position in 12..15 {
            call.assert_refuses(position, -1);
            call.assert_refuses(position, i32::MAX);
        }
        call.assert_refuses(15, 0x7F);
    }
}

/// `out[m][n][i][j] += left[m][k][i][l] * right[n][k][j][l]`, on numbers that keep floats exact.
fn tiled_product(
    rng: &mut Rng,
    flags: u32,
    [m0, n0, k0]: [usize; 3],
    [m, n, k]: [usize; 3],
) -> (Invocation, Vec<u8>) {
    let views =
        [[m, k * m0 * k0], [n, k * n0 * k0], [m, n * m0 * n0]].map(|sizes| View::rows(rng, sizes));
    let [left, right, out] = views;
    let mut numbers =
        views.map(|view| (0..view.length()).map(|_| rng.i8(..).into()).collect::<Vec<i32>>());
    let encode = |numbers: &[i32], size: usize| -> Vec<u8> {
        let bits =
            |&x: &i32| if flags & 0xFF == F32 { (x as f32).to_le_bytes() } else { x.to_le_bytes() };
        numbers.iter().flat_map(|x| bits(x).into_iter().take(size)).collect()
    };
    let size = if flags & 0xFF == F32 { 4 } else { 1 };
    let buffers =
        vec![encode(&numbers[0], size), encode(&numbers[1], size), encode(&numbers[2], 4)];

    for (row, at) in out.points() {
        let (column, i, j) = (at / (m0 * n0), at / n0 % m0, at % n0);
        let products = (0..k * k0).map(|depth| {
            let (tile, l) = (depth / k0, depth % k0);
            numbers[0][left.at(row, (tile * m0 + i) * k0 + l)]
                * numbers[1][right.at(column, (tile * n0 + j) * k0 + l)]
        });
        let sum: i32 = products.sum();
        let slot = &mut numbers[2][out.at(row, at)];
        *slot = if flags & ACCUMULATE == 0 { sum } else { *slot + sum };
    }

    let operand =
        |index: usize| format!("b{index} {} {}", views[index].offset, views[index].strides[0]);
    let arguments =
        format!("{} {} {} {m} {n} {k} {m0} {n0} {k0} {flags}", operand(0), operand(1), operand(2));
    (Invocation::new("mmt4d", &arguments, buffers), encode(&numbers[2], 4))
}

/// A matrix, and the same cut into tiles.
struct Tiling {
    plain: View,
    packed: View,
    /// The packed array's four sizes, after any transposes.
    shape: [usize; 4],
    transposes: u32,
}

impl Tiling {
    fn new(rng: &mut Rng, sizes: [usize; 2], mut tile: [usize; 2], transposes: u32) -> Self {
        let mut counts = [0, 1].map(|axis| sizes[axis].div_ceil(tile[axis]));
        if transposes & TRANSPOSE_OUTER != 0 {
            counts.reverse();
        }
        if transposes & TRANSPOSE_INNER != 0 {
            tile.reverse();
        }
        Self {
            plain: View::rows(rng, sizes),
            packed: View::rows(rng, [counts[0], counts[1] * tile[0] * tile[1]]),
            shape: [counts[0], counts[1], tile[0], tile[1]],
            transposes,
        }
    }

    /// Each packed element's index, with that of its plain one unless it is padding.
    fn pairs(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        self.packed.points().map(|(outer, at)| {
            let mut tile = [self.shape[2], self.shape[3]];
            let mut which = [outer, at / (tile[0] * tile[1])];
            let mut within = [at / tile[1] % tile[0], at % tile[1]];
            if self.transposes & TRANSPOSE_OUTER != 0 {
                which.reverse();
            }
            if self.transposes & TRANSPOSE_INNER != 0 {
                within.reverse();
                tile.reverse();
            }
            let [row, column] = [0, 1].map(|axis| which[axis] * tile[axis] + within[axis]);
            let inside = row < self.plain.sizes[0] && column < self.plain.sizes[1];
            (self.packed.at(outer, at), inside.then(|| self.plain.at(row, column)))
        })
    }

    /// The arguments that place the packed array, and those that size it.
    fn packed_arguments(&self) -> (String, String) {
        let [a, b, c, d] = self.shape;
        (
            format!("{} {} {}", self.packed.offset, self.packed.strides[0], c * d),
            format!("{a} {b} {c} {d}"),
        )
    }
}

/// Matrix and tile sizes: padded, exact, within one tile, long and empty.
const TILINGS: [([usize; 2], [usize; 2]); 7] = [
    ([7, 10], [3, 4]),
    ([16, 8], [8, 4]),
    ([2, 3], [8, 4]),
    ([5, 1], [2, 1]),
    ([9, 301], [8, 4]),
    ([3, 3], [1, 1]),
    ([0, 5], [2, 2]),
];

#[test]
fn pack() {
    let rng = &mut Rng::with_seed(5);
    for (kind, size) in [(F32, 4), (I8, 1), (I32, 4)] {
        for (transposes, (sizes, tile)) in
            TRANSPOSES.into_iter().flat_map(|flags| TILINGS.map(|it| (flags, it)))
        {
            let mut tiling = Tiling::new(rng, sizes, tile, transposes);
            tiling.plain = View::distinct(rng, sizes);
            let (plain, packed) =
                (tiling.plain.random_bytes(rng, size), tiling.packed.random_bytes(rng, size));
            let padding = rng.u32(..);
            let mut expected = packed.clone();
            for (to, from) in tiling.pairs() {
                let padding = &padding.to_le_bytes()[..size];
                set_element(
                    &mut expected,
                    to,
                    from.map_or(padding, |from| element(&plain, size, from)),
                );
            }

            let (place, shape) = tiling.packed_arguments();
            let (source, [rows, columns], flags) =
                (tiling.plain.arguments(), sizes, kind | transposes);
            let arguments =
                format!("b0 {source} b1 {place} {rows} {columns} {shape} {padding} {flags}");
            let call = Invocation::new("pack", &arguments, vec![plain, packed]);
            call.assert_gives(&expected);
            if (sizes, tile) == TILINGS[0] {
                call.assert_checks_its_buffers();
                call.assert_checks_numbers([1, 2, 3, 5, 6, 10, 11, 12, 13]);
                call.assert_refuses(15, 0x7F);
            }
        }
    }
}

#[test]
fn unpack() {
    let rng = &mut Rng::with_seed(6);
    for kind in [F32, I32] {
        for (transposes, (sizes, tile)) in
            TRANSPOSES.into_iter().flat_map(|flags| TILINGS.map(|it| (flags, it)))
        {
            let tiling = Tiling::new(rng, sizes, tile, transposes);
            let (plain, packed) =
                (tiling.plain.random_bytes(rng, 4), tiling.packed.random_bytes(rng, 4));
            let mut expected = plain.clone();
            for (from, to) in tiling.pairs().filter_map(|(from, to)| Some((from, to?))) {
                set_element(&mut expected, to, element(&packed, 4, from));
            }

            let (place, shape) = tiling.packed_arguments();
            let (target, [rows, columns], flags) =
                (tiling.plain.arguments(), sizes, kind | transposes);
            let arguments = format!("b0 {place} b1 {target} {shape} {rows} {columns} {flags}");
            let call = Invocation::new("unpack", &arguments, vec![packed, plain]);
            call.assert_gives(&expected);
            if (sizes, tile) == TILINGS[1] {
                call.assert_checks_its_buffers();
                call.assert_checks_numbers([1, 2, 5, 6, 7, 12, 13]);
                call.assert_refuses(14, 0x7F);
            }
        }
    }
}

/// The sizes are the runtime's to choose, but the three operands of a product must fit together.
#[test]
fn tile_sizes_agree_between_operands() {
    for operation in [0x100, 0x200] {
        let [left, right, result] = [1, 2, 3].map(|role| {
            let body = format!(
                "rows, columns = call vmvx.query_tile_sizes.2d 100, 200, {}
                 buffer.store.i64 b0, 0, rows
                 buffer.store.i64 b0, 1, columns",
                operation | role
            );
            let sizes = run(&dispatch(body, &[vec![0; 16]])).unwrap();
            [word(&sizes, 0), word(&sizes, 2)]
        });
        let ([m, k], [n, _]) = (left, right);
        assert!(m > 0 && n > 0 && k > 0);
        assert_eq!((right, result), ([n, k], [m, n]));
    }
}
