//! A join's keys can be personal data, so a report shows only those that its answers name.

use crate::base::Path;
use crate::catalog::Lab;
use crate::labs::join::Side;
use crate::scenario::option::OptionFields;
use crate::scenario::{Folded, Node, Patch, Root};

/// A join that lists more keys than this is taken to have them from real rows, even if no import marked them.
const MOST_TYPED_KEYS: usize = 20;

fn paths(field: &'static str) -> [Path; 2] {
    Side::BOTH.map(|side| Path::of(side.key()).join(field))
}

pub(super) fn are_hidden(folded_text: &str) -> bool {
    Root::parse(folded_text).is_ok_and(|root| {
        root.lab() == Lab::Join
            && (Folded::find(folded_text).is_some() || !withheld(&root).is_empty() || are_in_options(&root))
    })
}

pub(super) fn can_hold_keys(path: &Path) -> bool {
    paths("hint").iter().any(|hint| path.starts_with(hint))
}

/// No option may list keys, but the text of one that tries to would still be embedded.
fn are_in_options(root: &Node) -> bool {
    let options = OptionFields::all(root).unwrap_or_default();
    let changes = options.iter().flat_map(|option| option.set.iter().flatten());
    let lists = [paths("keys"), paths("analyzed")].concat();
    let lists_keys =
        |change: Patch| lists.iter().any(|list| change.path.starts_with(list) || list.starts_with(&change.path));
    changes.filter_map(|text| Patch::parse(text).ok()).any(lists_keys)
}

/// A join's lists of keys, with their lengths, if they may hold values from real rows.
pub(super) fn withheld(root: &Node) -> Vec<(Path, usize)> {
    let lists = [paths("keys"), paths("analyzed")].into_iter().flatten();
    let lists: Vec<_> = lists.filter_map(|path| Some((path.clone(), root.find(&path)?.items()?.len()))).collect();
    let is_imported = paths("keys_imported").iter().any(|path| root.find(path).and_then(Node::scalar) == Some("true"));
    let is_long = lists.iter().map(|list| list.1).sum::<usize>() > MOST_TYPED_KEYS;
    lists.into_iter().filter(|list| list.1 > 0 && (is_imported || is_long)).collect()
}
