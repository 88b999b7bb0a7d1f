//! Named options: designs that are kept in the scenario beside its present one.
//!
//! A complete option starts from the defaults, so a later edit of the present design reaches it only where it supplies
//! what the option could not know. Any other is a list
//! of changes to the present design, which is shorter to write by hand.

use toml_edit::Value;

use super::{DesignChange, Document, Field, Name, Node, Param, Parameter, Patch, Root, field, section};
use crate::base::{Message, Path, Problem, excerpt, limits};

pub(crate) const KEY: &str = "option";
pub(crate) const LIST: Field = field(
    "Options",
    "方案",
    "Saved designs to compare. Each option is simulated with the scenario's goal and workload.",
    "保存下来用于对比的设计。每个方案都按本场景的目标和负载模拟。",
)
.hidden()
.shared();

section! {
    #[derive(Clone)]
    struct OptionFields {
        name: Name = field("Name", "名称", "The option's name in the comparison.", "对比表中显示的名称。"),
        name_zh: Option<String> = field("Chinese name", "中文名称", "The name to show in Chinese.", "中文界面上显示的名称。"),
        complete: bool = field("Complete design", "完整方案",
            "If true, the changes are applied to the defaults. If false, they are applied to the present design.", "为 true 时，改动以默认值为起点；为 false 时，以当前方案为起点。").or("false"),
        set: Option<Vec<String>> = field("Changes", "改动", "The fields that this option sets, each as PATH=VALUE.", "本方案设置的字段，每一项写成“路径=值”。").changes(),
    }
}

impl OptionFields {
    pub fn all(root: &Node) -> Result<Vec<Self>, Problem> {
        Param::read(root.get(KEY), &LIST).map_err(|problem| problem.within(KEY))
    }

    pub fn label(&self) -> Message {
        Message::of(&self.name.0).in_chinese(Message::of(self.name_zh.as_ref().unwrap_or(&self.name.0)))
    }

    /// What turns the present design into this option's. Both its run and its loading use these changes.
    pub fn changes(&self, document: &Document, root: &Root) -> Result<Vec<DesignChange>, Problem> {
        let own: Vec<_> = self.set.iter().flatten().map(|text| Patch::parse(text)).collect::<Result<_, _>>()?;
        let removal = if self.complete { root.design_removal(&own) } else { Vec::new() };
        root.design_changes(&*document.parse_after(&[removal, own].concat())?)
    }

    fn design(&self, document: &Document, root: &Root) -> Result<Root, Problem> {
        document.parse_after(&patches(self.changes(document, root)?))
    }
}

pub(crate) fn patches(changes: Vec<DesignChange>) -> Vec<Patch> {
    changes.into_iter().map(|change| change.patch).collect()
}

#[doc(hidden)]
impl Root {
    /// The name and the label of each option.
    pub fn options(&self) -> Vec<(String, Message)> {
        let options = OptionFields::all(self).unwrap_or_default();
        options.iter().map(|option| (option.name.0.clone(), option.label())).collect()
    }
}

#[doc(hidden)]
impl Document {
    /// Keeps the present design as a new option.
    pub fn save_option(&mut self, name: &str) -> Result<(), Problem> {
        let root = self.parse()?;
        let options = OptionFields::all(&root)?;
        limits::OPTIONS.check(options.len() as f64 + 1.0)?;
        let item = Path::of(KEY).join(options.len());
        let named = [Patch::set(item.clone(), "{}"), Patch::set_text(item.join("name"), free_name(name, &options)?)];
        self.apply(&[named, holding(&item, &root)].concat())
    }

    /// Replaces an option's design with the present one.
    pub fn update_option(&mut self, name: &str) -> Result<(), Problem> {
        let root = self.parse()?;
        self.apply(&holding(&Path::of(KEY).join(position(name, &OptionFields::all(&root)?)?), &root))
    }

    /// Makes an option's design the present one. Options that are changes to the present design are first made
    /// complete, since they would otherwise change with it.
    pub fn load_option(&mut self, name: &str) -> Result<(), Problem> {
        let root = self.parse()?;
        let options = OptionFields::all(&root)?;
        let mut changes = patches(options[position(name, &options)?].changes(self, &root)?);
        for (index, option) in options.iter().enumerate().filter(|(_, option)| !option.complete) {
            // One that cannot be run stays as it was written, and its row says why.
            let design = option.design(self, &root);
            changes.extend(design.iter().flat_map(|design| holding(&Path::of(KEY).join(index), design)));
        }
        self.apply(&changes)
    }

    pub fn rename_option(&mut self, name: &str, new_name: &str) -> Result<(), Problem> {
        let mut options = OptionFields::all(&*self.parse()?)?;
        let index = position(name, &options)?;
        options.remove(index);
        let item = Path::of(KEY).join(index);
        let new_name = free_name(new_name, &options)?;
        self.apply(&[Patch::set_text(item.join("name"), new_name), Patch::remove(item.join("name_zh"))])
    }

    pub fn delete_option(&mut self, name: &str) -> Result<(), Problem> {
        let index = position(name, &OptionFields::all(&*self.parse()?)?)?;
        self.apply(&[Patch::remove(Path::of(KEY).join(index))])
    }
}

/// The changes that make the option at this path hold the whole design of a scenario.
fn holding(item: &Path, scenario: &Root) -> [Patch; 2] {
    let line = |change: Patch| format!("  {},\n", Value::from(change.to_string()));
    // A measured value that another option has is known, so this one leaves it out on purpose.
    let others = OptionFields::all(scenario).unwrap_or_default();
    let stated = others.iter().flat_map(|other| other.set.iter().flatten()).filter_map(|text| Patch::parse(text).ok());
    let mut design = scenario.design();
    for removal in stated.map(|change| Patch::remove(change.path)) {
        let is_measured = Parameter::at(scenario, &removal.path).is_some_and(|parameter| parameter.field.is_measured);
        let is_left_out = is_measured && scenario.find(&removal.path).is_none() && !design.contains(&removal);
        // It may be about an item that is gone.
        if is_left_out && (removal.path.0.len() == 2 || scenario.find(&removal.path.parent()).is_some()) {
            design.push(removal);
        }
    }
    let lines: String = design.into_iter().map(line).collect();
    [Patch::set(item.join("complete"), "true"), Patch::set(item.join("set"), format!("[\n{lines}]"))]
}

fn position(name: &str, options: &[OptionFields]) -> Result<usize, Problem> {
    options.iter().position(|option| option.name.0 == name).ok_or_else(|| {
        problem!("There is no option “{name}”.", "没有名为“{name}”的方案。", name = excerpt(name))
            .suggest(name, options.iter().map(|option| option.name.0.as_str()))
    })
}

fn free_name<'a>(name: &'a str, others: &[OptionFields]) -> Result<&'a str, Problem> {
    let name = name.trim();
    if name.is_empty() {
        return Err(problem!("An option needs a name.", "请填写方案名称。"));
    }
    if others.iter().any(|other| other.name.0 == name || other.name_zh.as_deref() == Some(name)) {
        return Err(problem!(
            "Another option is already named “{name}”.",
            "已有名为“{name}”的方案。",
            name = excerpt(name)
        ));
    }
    Ok(name)
}
