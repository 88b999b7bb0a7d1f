//! The appendix of a report: the evidence, the plan, the inputs and every figure.

use maud::{Markup, html};

use super::{Contents, keys};
use crate::base::{Counted, Message, Path};
use crate::catalog::{Overview, Scene, VariantTable};
use crate::report::Value;
use crate::report::html::{MOST_ROWS, Writer, is_long};
use crate::scenario::{Parameter, Place, Root, stated};

const WORST_PARTS: usize = 15;

impl Writer {
    pub(super) fn appendix(self, contents: &Contents) -> Markup {
        let Contents { options, recoveries, subject, plan, others, .. } = contents;
        let (overview, label) = (&subject.report.overview, &contents.variant().label);
        let settings = contents.settings();
        let mut long_code: Vec<_> =
            settings.iter().chain(&plan.exhibits).filter(|it| it.code.as_deref().is_some_and(is_long)).collect();
        long_code.dedup_by_key(|exhibit| &exhibit.code);
        html! {
            h1 #appendix { (self.say("Appendix", "附录")) }
            @if options.rows.len() > 1 { h2 { (self.say("The options in detail", "各方案详情")) } (self.details(options)) }
            h2 { (say!("Evidence for “{label}”", "“{label}”的模拟详情", label).get(self.lang)) }
            (self.findings(overview))
            (self.evidence(overview))
            @if let Some(sensitivity) = &subject.sensitivity { (self.exhibit(sensitivity)) (self.assumptions(&subject.root)) }
            h2 { (self.say("The plan, starting from the present design", "以当前方案为起点的求解结果")) }
            @for exhibit in &plan.exhibits { (self.exhibit(exhibit)) }
            @if !others.is_empty() || !recoveries.rows.is_empty() {
                h2 { (self.say("Experiments on the present design", "针对当前方案的对比与试验")) }
            }
            @if !recoveries.rows.is_empty() { h3 { (recoveries.title.get(self.lang)) } (self.variants(recoveries)) }
            @for exhibit in others { (self.exhibit(exhibit)) }
            h2 { (say!("Inputs of “{label}”", "“{label}”的输入", label).get(self.lang)) }
            (self.inputs(&subject.root))
            h2 { (say!("Every figure of “{label}”", "“{label}”的全部指标", label).get(self.lang)) }
            (self.figures(overview))
            @for exhibit in long_code {
                h2 { (say!("Settings to paste: {title}", "可粘贴的配置：{title}", title = exhibit.title).get(self.lang)) }
                pre.long { (exhibit.code.as_deref().unwrap_or_default()) }
            }
        }
    }

    fn details(self, options: &VariantTable) -> Markup {
        let settings = options.settings(|row| options.rows[row].result.is_ok());
        html! {
            @if settings.len() > 1 { (self.whole_table(&settings)) }
            @for variant in &options.rows {
                @if let (Ok(run), Some(shortfall)) = (&variant.result, variant.shortfall()) {
                    p { (self.status(run.status)) (self.sentence(&say!("“{label}”: {shortfall}", "“{label}”：{shortfall}", label = variant.label, shortfall))) }
                }
            }
        }
    }

    fn evidence(self, overview: &Overview) -> Markup {
        html! {
            @for chart in overview.timeline.charts.iter().filter(|chart| chart.is_main) { (self.chart(&overview.timeline, chart)) }
            @for part in overview.breakdowns.iter().filter(|part| part.total > 1) {
                h3 { (part.title.get(self.lang)) }
                (self.table(&part.table(overview.lab.figures(), WORST_PARTS), part.total))
            }
            @match &overview.scene {
                Scene::Replication(_) => {}
                Scene::Join(scene) => {
                    @for bars in scene.bars.iter().skip(1) { (self.bars(bars)) }
                    h3 { (self.say("To check this on a real cluster", "在真实集群上核对")) }
                    pre { (scene.check) }
                    p { (self.sentence(&scene.check_advice)) }
                }
                Scene::Recovery(scene) => {
                    h3 { (self.say("Diagnostics", "故障定位")) }
                    p { (self.sentence(&scene.diagnosis)) }
                }
            }
        }
    }

    fn assumptions(self, root: &Root) -> Markup {
        let rows = Parameter::assumptions(root).into_iter().map(|parameter| {
            let field = parameter.field;
            vec![Message::of(&field.label), field.show(&parameter.text(root)), Message::of(&field.help)]
        });
        let headings = vec![say!("Assumption", "假设"), say!("Value", "取值"), say!("Meaning", "含义")];
        self.whole_table(&[headings].into_iter().chain(rows).collect::<Vec<_>>())
    }

    /// Inputs outside lists come first, so that a long list cannot push them off the table.
    fn inputs(self, root: &Root) -> Markup {
        let (mut values, withheld) = (inputs(root), keys::withheld(root));
        values.retain(|(path, _)| !withheld.iter().any(|(list, _)| path.starts_with(list)));
        let counts = withheld.iter().filter_map(|(list, count)| {
            let keys = Counted(*count, ["key", "keys", "个键"]);
            Some(vec![Parameter::at(root, list)?.label, say!("{keys}, not shown", "{keys}，未列出", keys)])
        });
        values.sort_by_key(|(path, _)| path.0.len() > 2 && !path.starts_with(&Path::of("goal")));
        let rows = values.iter().take(MOST_ROWS).filter_map(|(path, text)| {
            Parameter::at(root, path).map(|parameter| vec![parameter.label, parameter.field.show(text)])
        });
        self.table(
            &[vec![say!("Input", "输入"), say!("Value", "取值")]]
                .into_iter()
                .chain(counts)
                .chain(rows)
                .collect::<Vec<_>>(),
            values.len() + withheld.len(),
        )
    }

    fn figures(self, overview: &Overview) -> Markup {
        let figures = overview.lab.figures().iter();
        let rows = figures
            .filter(|figure| *overview.summary.of(figure) != Value::Null)
            .map(|figure| vec![Message::of(&figure.label), overview.reading(figure), Message::of(&figure.help)]);
        let headings = vec![say!("Figure", "指标"), say!("Value", "取值"), say!("Meaning", "含义")];
        self.whole_table(&[headings].into_iter().chain(rows).collect::<Vec<_>>())
    }
}

fn inputs(root: &Root) -> Vec<(Path, String)> {
    let mut values = Vec::new();
    stated(root, &Path::default(), &mut |path, text| values.push((path.clone(), text)));
    let is_shown = |path: &Path| {
        let table = Parameter::at(root, &Path(path.0[..1].to_vec()));
        table.is_some_and(|table| table.field.place != Place::Hidden) || *path == Path::of("imported.source")
    };
    values.retain(|(path, _)| !["name", "imported_as"].iter().any(|key| path.ends_in(key)) && is_shown(path));
    values
}
