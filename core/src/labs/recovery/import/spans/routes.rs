//! From paths to routes: `/users/42?tab=1` becomes `/users/{id}`.

use std::collections::BTreeMap;

pub(super) const ID: &str = "{id}";
/// With more different segments than this in one place, the rare ones are values and not names.
const MOST_SEGMENTS: usize = 20;
const DEEPEST: usize = 12;

/// What follows one of these names a person, however few there are, unless it is one of `ACTIONS`.
const PEOPLE: [&str; 9] = ["u", "user", "users", "account", "accounts", "customers", "members", "profile", "profiles"];
#[rustfmt::skip]
const ACTIONS: [&str; 12] =
    ["me", "new", "login", "logout", "register", "signup", "search", "list", "create", "update", "delete", "settings"];

/// The host with its port, if there is one, and the path with its query.
pub(super) fn split_url(url: &str) -> (Option<&str>, &str) {
    let Some((_, rest)) = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])) else {
        return (None, url);
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // A user name and a password may come before the host.
    (authority.rsplit('@').next(), path)
}

pub(super) fn is_template(route: &str) -> bool {
    route.split('/').any(|segment| segment.starts_with(['{', '<', ':', '[', '*']))
}

/// Whether the name of a call is one of those that an endpoint's name stands for.
pub(in super::super) fn fits(endpoint: &str, call: &str) -> bool {
    let mut segments = endpoint.split('/').zip(call.split('/'));
    endpoint.split('/').count() == call.split('/').count()
        && segments.all(|(own, other)| own == other || is_template(own))
}

fn replace_segments(path: &str, is_value: impl Fn(&str, &str) -> bool) -> String {
    let (mut route, mut before) = (String::with_capacity(path.len()), None);
    for segment in path.split('/').take(DEEPEST) {
        route.extend(before.map(|_| '/'));
        route.push_str(if is_value(before.unwrap_or_default(), segment) { ID } else { segment });
        before = Some(segment);
    }
    route
}

/// A number, a UUID or a hash.
fn is_id(segment: &str) -> bool {
    let is_number = !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit());
    is_number || (segment.len() >= 16 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
}

/// Anything but a word. A word may end in one digit, as `v2` and `oauth2` do.
fn is_value(segment: &str) -> bool {
    let word = segment.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(segment);
    let is_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_.:".contains(&byte));
    is_id(segment) || !is_word || segment.len() > 60
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// A name that the program gave. Some libraries give the path when they find no route.
pub(super) fn tidy(route: &str) -> String {
    // In a template, `?` may also mark an optional part or begin a group.
    let begins_query = |at: &usize| {
        let is_mark = route[at + 1..].chars().next().is_none_or(|next| "/})]>$?".contains(next));
        !is_mark && !route[..*at].ends_with('(')
    };
    let end = route.match_indices('?').map(|(at, _)| at).find(begins_query).unwrap_or(route.len());
    replace_segments(&route[..end], |_, segment| {
        let is_private = segment.contains(['@', '=', '%']) || digits(segment) > 3 || segment.len() > 60;
        is_id(segment) || (is_private && !is_template(segment) && !segment.starts_with('('))
    })
}

/// The parts of a destination's name, and the separators between them.
pub(super) fn parts(name: &str) -> Vec<&str> {
    let split = |part| match str::strip_suffix(part, ['/', '.', ':']) {
        Some(word) => [word, &part[word.len()..]],
        None => [part, ""],
    };
    name.split_inclusive(['/', '.', ':']).flat_map(split).collect()
}

/// A topic's or a queue's name: `orders.customer.881000` becomes `orders.customer.{id}`.
pub(super) fn destination(name: &str) -> String {
    let is_value = |word: &str| digits(word) > 2 || (word.len() >= 8 && word.bytes().all(|it| it.is_ascii_hexdigit()));
    let mut tidied = String::with_capacity(name.len());
    for piece in name.split('?').next().unwrap_or_default().split_inclusive(['/', ':']) {
        // An email address has dots of its own.
        if piece.contains('@') {
            tidied.extend([ID, &piece[piece.trim_end_matches(['/', ':']).len()..]]);
            continue;
        }
        for part in parts(piece) {
            let words =
                part.split_inclusive(['-', '_']).take_while(|word| !is_value(word.trim_end_matches(['-', '_'])));
            let kept: usize = words.map(str::len).sum();
            tidied.extend([&part[..kept], if kept < part.len() { ID } else { "" }]);
        }
    }
    tidied
}

pub(super) fn template(path: &str) -> String {
    let path = path.split(['?', '#', ';']).next().filter(|path| !path.is_empty()).unwrap_or("/");
    replace_segments(path, |before, segment| {
        is_value(segment) || (PEOPLE.contains(&before) && !segment.is_empty() && !ACTIONS.contains(&segment))
    })
}

/// A span's free-form name, of which a few words are kept.
pub(super) fn label(name: &str) -> String {
    let word = |word: &str| match word.contains('/') {
        true => template(split_url(word).1),
        false if is_id(word) || word.contains(['@', '=', '\'', '"']) => ID.into(),
        false if digits(word) > 2 => ID.into(),
        false => word.into(),
    };
    name.split_whitespace().take(4).map(word).collect::<Vec<_>>().join(" ")
}

/// Replaces the segments that take many values, such as the slugs of products. Each name of one service comes with
/// its number of requests.
pub(in super::super) fn group(names: &[(&str, usize)]) -> Vec<String> {
    let mut routes: Vec<Vec<&str>> = names.iter().map(|(name, _)| name.split('/').collect()).collect();
    replace_rare(&mut routes, names);
    routes.iter().map(|route| route.join("/")).collect()
}

/// `routes` holds the segments of each of `names`. The first segment always stays.
pub(super) fn replace_rare(routes: &mut [Vec<&str>], names: &[(&str, usize)]) {
    for depth in 1..DEEPEST {
        let mut places = BTreeMap::<&[&str], BTreeMap<&str, usize>>::new();
        for (route, (_, count)) in routes.iter().zip(names).filter(|(route, _)| route.len() > depth) {
            *places.entry(&route[..depth]).or_default().entry(route[depth]).or_default() += count;
        }
        let crowded = places.iter().filter(|(_, segments)| segments.len() > MOST_SEGMENTS);
        let totals: BTreeMap<_, usize> = crowded.map(|(place, segments)| (*place, segments.values().sum())).collect();
        // A service may well have dozens of names at the top.
        let one_in = if depth == 1 { 200 } else { 10 };
        let is_rare = |route: &Vec<&str>| {
            let total = route.get(depth).and_then(|_| totals.get(&route[..depth]));
            total.is_some_and(|total| {
                let count = places[&route[..depth]][route[depth]];
                count == 1 || count.saturating_mul(one_in) < *total
            })
        };
        let rare: Vec<_> = routes.iter().map(is_rare).collect();
        routes.iter_mut().zip(rare).filter(|(_, is_rare)| *is_rare).for_each(|(route, _)| route[depth] = ID);
    }
}
