//! Matches the arrays of a `.npz` with a function's inputs or results by name.

use std::collections::{BTreeMap, BTreeSet};

use super::file::Member;
use crate::{Error, npz};

/// The place of each of `count` values, or `None` if they stay in their order.
pub(super) fn places(
    members: &BTreeMap<usize, Member>,
    count: usize,
    wanted: &[Vec<&str>],
) -> Result<Option<Vec<usize>>, Error> {
    let place_of = |index: usize| {
        let name = &*members.get(&index)?.name;
        let has_name = |&place: &usize| wanted.get(place).is_some_and(|it| it.contains(&name));
        // Where a name is not unique, a value keeps its place.
        [index].into_iter().chain(0..wanted.len()).find(has_name).filter(|_| !name.is_empty())
    };
    let places = Vec::from_iter((0..count).map(place_of));
    let taken = BTreeSet::from_iter(places.iter().flatten());
    if taken.is_empty() {
        return Ok(None);
    } else if taken.len() == count && count == wanted.len() {
        return Ok(Some(places.into_iter().flatten().collect()));
    }
    // An array that was asked for by name may stand anywhere, unless its own place lacks it.
    let is_meant = |(&index, member): (&usize, &Member)| match places[index] {
        Some(place) if place == index => true,
        Some(place) => member.is_chosen && places.get(place) == Some(&Some(place)),
        None => member.is_chosen,
    };
    if members.iter().all(is_meant) {
        return Ok(None);
    }
    Err(Error::PartlyNamed {
        held: npz::list(members.values().map(|member| &*member.name)),
        wanted: npz::list(wanted.iter().map(|names| names.first().copied().unwrap_or_default())),
    })
}
