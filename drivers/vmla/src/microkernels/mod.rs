//! The `vmvx` module: whole-tile operations that kernels import when they are compiled with
//! `--iree-vmvx-enable-microkernels`. Offsets and strides count elements.

use yuree_core::Fault;
use yuree_core::memory::Store;

use crate::options::Vectors;

pub(crate) struct Microkernels {
    #[cfg_attr(not(feature = "microkernels"), expect(dead_code))]
    vectors: Vectors,
    /// How many calls have run to their end.
    pub calls: u64,
    pub multiply_adds: u64,
}

impl Microkernels {
    pub fn new(vectors: Vectors) -> Self {
        Self { vectors, calls: 0, multiply_adds: 0 }
    }

    /// Kernels import nothing but microkernels, so without those a missing import is their feature.
    #[inline(never)]
    pub fn explain(store: &Store<'_>, fault: Fault) -> Fault {
        use yuree_core::Error::{MissingFeature, MissingImport};
        if cfg!(feature = "microkernels") {
            return fault;
        }
        store.report(match store.explain(fault) {
            MissingImport { .. } => MissingFeature { feature: "microkernels" },
            error => error,
        })
    }
}

cfg_if::cfg_if! {
    if #[cfg(feature = "microkernels")] {
        mod elementwise;
        mod layers;
        mod outcome;
        mod table;
        mod tiles;
    } else {
        yuree_core::native_module! {
            impl for Microkernels as "vmvx" {}
        }
    }
}
