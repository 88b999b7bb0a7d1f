//! One sort for most uses. The standard library compiles a sort for each type, and a visitor downloads every one.

/// Puts the items in order of rank, and keeps the order of equals.
pub(crate) fn sort_by_rank<T>(items: &mut [T], rank: impl FnMut(&T) -> u64) {
    items.sort_by_cached_key(rank);
}
