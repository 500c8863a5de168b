//! A layer: one typed value for the work of a whole dispatch.
//!
//! It has dimensions, strided [`View`]s of buffers, and [`Step`]s that compute on their elements.
//! It holds no addresses, so it can be kept and run again on other buffers once [`Checked`] has
//! passed them. This folder knows nothing of bytecode or of instruction sets.

mod arrange;
mod bytewise;
mod check;
mod choice;
mod contraction;
mod convolution;
mod header;
mod layout;
mod limits;
mod orient;
mod rescale;
mod step;
mod validate;
mod view;

pub use arrange::{arrange, ensure_columns, is_injective, permute};
pub use bytewise::Sum;
pub use check::{Checked, Verdict, are_independent};
pub use choice::{Choice, Ordered, Relation};
pub use contraction::{Contraction, Factor, Finish, Form, NO_VIEW, Numbers};
pub use convolution::{Axis, Convolution, Filter, Scale, Scaling};
pub use header::{Header, Kind, Section};
pub use layout::Layer;
pub use limits::{
    Dims, MOST_ACCUMULATORS, MOST_CONSTANTS, MOST_DIMS, MOST_SLOTS, MOST_TERMS, MOST_VIEWS,
};
pub use rescale::Rescale;
pub use step::{Id, NONE, Narrow, Operation, Step};
pub use validate::{Flaw, validate};
pub use view::{Usage, View};
