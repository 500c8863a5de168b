//! Random loop bounds and array layouts.

use crate::kernel::Kernel;

/// One loop: `for counter in (lower..upper).step_by(step)`.
#[derive(Clone, Copy, PartialEq)]
pub struct Dim {
    pub id: u32,
    pub lower: i64,
    pub upper: i64,
    pub step: i64,
    pub trips: i64,
}

/// How many elements an array's address moves when each counter grows by one.
pub type Strides = Vec<(Dim, i64)>;

impl Dim {
    /// The counter's last value, or its first if the loop is empty.
    pub fn last(self) -> i64 {
        self.lower + (self.trips - 1).max(0) * self.step
    }

    pub fn extent(self) -> i64 {
        self.last() - self.lower + 1
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { lower: self.lower + by, upper: self.upper + by, ..self }
    }
}

impl Kernel {
    pub fn plain_dim(&mut self, trips: i64) -> Dim {
        Dim { id: self.fresh_number(), lower: 0, upper: trips, step: 1, trips }
    }

    /// A loop that may start away from zero, step by more than one, and end between steps.
    pub fn dim(&mut self, trips: i64) -> Dim {
        let lower = if self.chance(0.15) { self.rng.i64(-9..40) } else { 0 };
        let step = if self.chance(0.12) { self.rng.i64(2..=4) } else { 1 };
        let upper = lower + trips * step - self.rng.i64(0..if trips == 0 { 3 } else { step });
        Dim { lower, upper, step, ..self.plain_dim(trips) }
    }

    /// `depth` loops that together run at most `points` times; most nests are far smaller.
    pub fn dims(&mut self, depth: usize, points: i64) -> Vec<Dim> {
        let mut room = (points / self.pick(&[1, 1, 8, 64, 256])).max(4);
        let mut sizes = Vec::new();
        for _ in 0..depth {
            let size = match self.rng.u8(..20) {
                0 | 1 => 1,
                2..=8 => self.rng.i64(2..=7),
                9..=12 => self.rng.i64(8..=40),
                13..=16 => self.pick(&[4, 8, 16, 32, 64, 128, 256, 512]) + self.rng.i64(-1..=1),
                17 | 18 => self.rng.i64(41..=900),
                _ => self.rng.i64(1000..=2500),
            };
            // Leave the loops still to come at least two trips each, where there is room for that.
            let most = (room >> (depth - sizes.len() - 1)).max(room.min(2));
            let size = if size <= most { size } else { self.rng.i64(1..=most) };
            room /= size;
            sizes.push(size);
        }
        if self.chance(0.04) {
            sizes[0] = 0;
        }
        self.rng.shuffle(&mut sizes);
        sizes.into_iter().map(|trips| self.dim(trips)).collect()
    }

    /// A nest of one to six loops.
    pub fn any_dims(&mut self, points: i64) -> Vec<Dim> {
        let depth = self.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 5, 6]);
        self.dims(depth, points)
    }

    /// Row-major strides for axes of these extents, sometimes with gaps or with an axis reversed.
    pub fn axis_strides(&mut self, extents: &[i64]) -> Vec<i64> {
        let mut size = if self.chance(0.08) { self.rng.i64(2..=3) } else { 1 };
        let mut strides = vec![0; extents.len()];
        for (stride, extent) in strides.iter_mut().zip(extents).rev() {
            *stride = if self.chance(0.08) { -size } else { size };
            size *= extent;
            if self.chance(0.15) {
                size += self.rng.i64(1..=9);
            }
        }
        strides
    }

    /// Gives every point of `dims` an element of its own, with the axes in the order given.
    pub fn row_major(&mut self, dims: &[Dim]) -> Strides {
        let extents: Vec<i64> = dims.iter().map(|dim| dim.extent()).collect();
        dims.iter().copied().zip(self.axis_strides(&extents)).collect()
    }

    /// Like [`Self::row_major`], but sometimes transposed.
    pub fn distinct(&mut self, dims: &[Dim]) -> Strides {
        let mut dims = dims.to_vec();
        if self.chance(0.3) {
            self.rng.shuffle(&mut dims);
        }
        self.row_major(&dims)
    }

    /// Like [`Self::distinct`], but constant along some loops: by a zero stride or by having none.
    pub fn broadcast(&mut self, dims: &[Dim]) -> Strides {
        let (kept, dropped): (Vec<Dim>, Vec<Dim>) = dims.iter().partition(|_| self.chance(0.75));
        let mut strides = self.distinct(&kept);
        strides.extend(dropped.into_iter().filter(|_| self.chance(0.3)).map(|dim| (dim, 0)));
        strides
    }

    /// Strides under which different points are likely to share an element.
    pub fn colliding(&mut self, dims: &[Dim]) -> Strides {
        if dims.len() < 2 || self.chance(0.4) {
            return dims.iter().map(|&dim| (dim, self.rng.i64(-3..=3))).collect();
        }
        // Rows that only just run into each other.
        let mut strides = self.distinct(dims);
        let (_, stride) = &mut strides[self.rng.usize(..dims.len() - 1)];
        *stride -= stride.signum() * self.rng.i64(1..=2);
        strides
    }
}
