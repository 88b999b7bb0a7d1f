//! The order in which systems can start after a failure.

use super::Design;
use crate::base::{Problem, excerpt};

#[derive(Clone, Default)]
pub(crate) struct StartOrder {
    /// For each system, the systems that it needs.
    pub needs: Vec<Vec<usize>>,
    /// Every system, each after all that it needs.
    pub order: Vec<usize>,
}

impl StartOrder {
    pub(super) fn of(design: &Design) -> Result<Self, Problem> {
        let names = || design.systems().map(|system| system.name.as_str());
        let mut needs = Vec::new();
        for (index, system) in design.systems().enumerate() {
            let find = |name: &String| {
                names().position(|other| other == name).ok_or_else(|| {
                    let cause = say!(
                        "There is no project or stream “{name}”.",
                        "没有名为“{name}”的项目或日志流。",
                        name = excerpt(name)
                    );
                    Problem::new(cause).suggest(name, names()).at(design.path(index, "needs"))
                })
            };
            needs.push(system.needs.iter().map(find).collect::<Result<Vec<_>, _>>()?);
        }
        match sorted(&needs) {
            Ok(order) => Ok(Self { needs, order }),
            Err(cycle) => {
                let names: Vec<_> = cycle.iter().map(|index| excerpt(design.system(*index).name)).collect();
                let cause = say!(
                    "These dependencies form a cycle, so none of the systems could start: {cycle}.",
                    "以下依赖构成循环，其中任何系统都无法启动：{cycle}。",
                    cycle = names.join(" → ")
                );
                let hint = say!("Remove one of the dependencies.", "请去掉其中一项依赖。");
                Err(Problem::new(cause).hint(hint).at(design.path(cycle[0], "needs")))
            }
        }
    }
}

/// A depth-first search with no recursion. The error is a cycle, which ends with the system that it begins with.
fn sorted(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let (mut order, mut is_done, mut is_open) = (Vec::new(), vec![false; needs.len()], vec![false; needs.len()]);
    for first in 0..needs.len() {
        let mut chain = vec![first];
        while let Some(&system) = chain.last().filter(|_| !is_done[first]) {
            is_open[system] = true;
            match needs[system].iter().copied().find(|needed| !is_done[*needed]) {
                Some(needed) if is_open[needed] => {
                    return Err(chain.into_iter().skip_while(|other| *other != needed).chain([needed]).collect());
                }
                Some(needed) => chain.push(needed),
                None => {
                    is_done[system] = true;
                    order.extend(chain.pop());
                }
            }
        }
    }
    Ok(order)
}
