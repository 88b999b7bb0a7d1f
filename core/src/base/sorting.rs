//! Sorts that all code shares. The standard library compiles a sort for each type, and a visitor downloads every one.
//! Each keeps the order of equals.

use std::cmp::Ordering;

/// For a list of any length.
pub(crate) fn sort_by_rank<T>(items: &mut [T], rank: impl FnMut(&T) -> u64) {
    items.sort_by_cached_key(rank);
}

/// The indices of the ranks, from the lowest rank up. Copying millions of items in this order is quicker than sorting them.
pub(crate) fn ranked(ranks: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    let mut order: Vec<(u64, u32)> = ranks.zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, index)| index as usize)
}

/// For keys that are not one number. It is several times slower.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let mut places = places(items.len(), &|a, b| key(&items[a]).cmp(&key(&items[b])));
    for index in 0..items.len() {
        while places[index] != index {
            let place = places[index];
            items.swap(index, place);
            places.swap(index, place);
        }
    }
}

/// The place in the order that each index gets.
#[inline(never)]
fn places(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let (mut order, mut places) = (Vec::from_iter(0..count), vec![0; count]);
    order.sort_unstable_by(|a, b| compare(*a, *b).then(a.cmp(b)));
    order.into_iter().enumerate().for_each(|(place, index)| places[index] = place);
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..100 {
            let mut items: Vec<_> = (0..length).map(|index| (random.u64(..8), index)).collect();
            let (mut expected, copy) = (items.clone(), items.clone());
            expected.sort_by_key(|item| item.0);
            sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
            assert!(ranked(copy.iter().map(|item| item.0)).map(|index| copy[index]).eq(expected));
        }
    }
}
