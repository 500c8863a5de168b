//! The `check` module.

use super::Hal;

crate::native_table! {
    pub(super) fn table<'a> for Hal<'a> as "check" {}
}
