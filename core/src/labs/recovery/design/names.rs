//! Resolves the names in a scenario to components.

use std::collections::BTreeMap;

use super::Component;
use crate::base::{Problem, excerpt, list};
use crate::labs::recovery::scenario::Role;

pub(super) struct Names(BTreeMap<String, (usize, Role)>);

pub(super) fn used_twice(name: &str) -> Problem {
    problem!("The name “{name}” is used twice.", "名称“{name}”重复。", name = excerpt(name))
        .hint(say!("Rename one of the two.", "请修改其中一个。"))
}

impl Names {
    pub fn new(components: &[Component]) -> Result<Self, Problem> {
        let mut names = BTreeMap::new();
        for (index, Component { name, role, path, .. }) in components.iter().enumerate() {
            if names.insert(name.clone(), (index, *role)).is_some() {
                return Err(used_twice(name).at(path.join("name")));
            }
        }
        Ok(Self(names))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Finds a component whose role fits. `words` are the keywords allowed in place of a name, used only in hints.
    pub fn find(&self, name: &str, words: &[&str], fits: impl Fn(Role) -> bool) -> Result<usize, Problem> {
        match self.0.get(name) {
            Some((index, role)) if fits(*role) => Ok(*index),
            Some((_, role)) => {
                let cause = say!(
                    "“{name}” is a {role}, which does not fit here.",
                    "“{name}”是{role}，不适用于此处。",
                    name = excerpt(name),
                    role = role.noun()
                );
                let roles: Vec<_> = Role::ALL.iter().filter(|role| fits(**role)).map(|role| role.noun()).collect();
                let hint = say!(
                    "Name a component of one of these kinds: {roles}.",
                    "此处只能是：{roles}。",
                    roles = list(&roles)
                );
                Err(Problem::new(cause).hint(hint))
            }
            None => {
                let known = self.0.iter().filter(|(_, (_, role))| fits(*role)).map(|(name, _)| name.as_str());
                let cause = say!("There is no component “{name}”.", "没有“{name}”这个组件。", name = excerpt(name));
                Err(Problem::new(cause).suggest(name, known.chain(words.iter().copied())))
            }
        }
    }
}
