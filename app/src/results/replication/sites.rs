//! The picture of the two sites and the link between them, at the time cursor.

use drillboard_core::base::{BitRate, Message, Moment, Share};
use drillboard_core::catalog::Scene;
use drillboard_core::labs::replication::{Frame, Sites};
use leptos::prelude::*;

use crate::state::App;

#[derive(Clone, Copy)]
struct SitesAtCursor {
    app: App,
    frame: Memo<Frame>,
}

pub fn read_sites<T>(app: App, read: impl FnOnce(&Sites) -> T) -> Option<T> {
    let overview = app.runner.overview.get()?;
    let Scene::Replication(sites) = &overview.scene else { return None };
    Some(read(sites))
}

impl SitesAtCursor {
    /// Words that follow the result, the cursor and the language.
    fn words(self, say: fn(&Sites, Frame) -> Message) -> Signal<Option<String>> {
        Signal::derive(move || {
            read_sites(self.app, |sites| say(sites, self.frame.get()).get(self.app.preferences.lang.get()))
        })
    }
}

#[component]
pub fn Picture() -> impl IntoView {
    let app = App::get();
    let frame = Memo::new(move |_| read_sites(app, |sites| sites.at(app.cursor())).unwrap_or_default());
    let view = SitesAtCursor { app, frame };
    let caption = move || {
        let at = Moment(app.cursor());
        let caption = match read_sites(app, |sites| sites.frame_length)? {
            Some(length) => say!(
                "The two sites at {at}, before any failure. Rates are averages over {length}.",
                "{at} 故障发生前的状态；速率为 {length}内的平均值。",
                at,
                length
            ),
            None => say!("The two sites at {at}, before any failure.", "{at} 故障发生前的状态。", at),
        };
        Some(caption.get(app.preferences.lang.get()))
    };
    let has_maxcompute = Memo::new(move |_| read_sites(app, |sites| sites.has_maxcompute) == Some(true));
    let others = Memo::new(move |_| read_sites(app, |sites| sites.other_systems.clone()).unwrap_or_default());
    let site = move |title, role, data| site(title, role, data, has_maxcompute, others);
    view! {
        <figure class="sites" class:apart=move || !has_maxcompute.get() class:playing=move || app.is_playing() class:down=move || frame.get().is_down>
            {site(
                view.words(|sites, _| say!("Primary · {name}", "主机房 · {name}", name = sites.primary)),
                tr!("serving", "对外服务"),
                view.words(|_, frame| say!("{bytes} to copy", "待复制 {bytes}", bytes = frame.backlog)),
            )}
            <div class="wires">
                <b>{view.words(|sites, frame| match frame.is_down {
                    true => say!("✕ Link down", "✕ 专线中断"),
                    false => say!("Link · {rate} · {latency}", "专线 · {rate} · {latency}", rate = rate(frame.bandwidth), latency = sites.latency),
                })}</b>
                {lane(view, "forward", |frame| [frame.useful, frame.wasted, frame.other])}
                {lane(view, "reverse", |frame| [0.0, frame.reverse, frame.other_reverse])}
                <span class="badge warn" class:absent=move || !frame.get().is_starved>{tr!("Other traffic is starved", "其他流量受挤占")}</span>
            </div>
            {site(
                view.words(|sites, _| say!("Standby · {name}", "备机房 · {name}", name = sites.standby)),
                tr!("not serving", "不对外服务"),
                view.words(|_, frame| say!("holds {bytes}", "已存 {bytes}", bytes = frame.stored)),
            )}
            <div class="shared">
                <b>{tr!("MaxCompute's shared metadata and user centre", "MaxCompute 共用的元数据与用户中心")}</b>
                <span>{view.words(|_, frame| say!("metadata is copied synchronously · {share} of tables and partitions are up to date", "元数据同步复制 · {share} 的表和分区已追平", share = Share(1.0 - frame.unsynced_share)))}</span>
            </div>
            <figcaption id="picture-time">{caption}</figcaption>
        </figure>
    }
}

fn site(
    title: Signal<Option<String>>,
    role: Signal<&'static str>,
    data: Signal<Option<String>>,
    has_maxcompute: Memo<bool>,
    others: Memo<Vec<String>>,
) -> impl IntoView {
    view! {
        <div class="site">
            <div class="site-name"><b>{title}</b><small>{role}</small></div>
            <Show when=move || has_maxcompute.get()>
                <span class="part">{tr!("Command front end", "命令前端")}</span>
                <span class="part">{tr!("Tunnel front end", "Tunnel 前端")}</span>
                <span class="part">{tr!("Control service", "控制服务")}</span>
                <span class="part holds-data">{tr!("Compute cluster", "计算集群")}</span>
            </Show>
            {move || others.get().into_iter().map(|name| view! { <span class="part holds-data">{name}</span> }).collect_view()}
            <b class="amount">{data}</b>
        </div>
    }
}

/// One direction, as a pipe filled by changes, by copies that will be thrown away, and by other traffic.
fn lane(view: SitesAtCursor, direction: &'static str, rates: fn(Frame) -> [f64; 3]) -> impl IntoView {
    let frame = view.frame;
    let part = move |(index, kind): (usize, &'static str)| {
        let width = move || format!("{:.1}%", 100.0 * rates(frame.get())[index] / frame.get().bandwidth.max(1.0));
        view! { <i class=kind style:width=width /> }
    };
    let words = move || traffic(rates(frame.get())).get(view.app.preferences.lang.get());
    let heading = if direction == "forward" {
        tr!("To the standby: ", "发往备机房：")
    } else {
        tr!("From the standby: ", "从备机房发回：")
    };
    view! {
        <div class=format!("lane {direction}")>
            <div class="pipe">{["useful", "wasted", "other"].into_iter().enumerate().map(part).collect_view()}</div>
            <small>{heading}{words}</small>
        </div>
    }
}

fn rate(bits_a_second: f64) -> BitRate {
    BitRate(bits_a_second.round() as u64)
}

fn traffic([useful, wasted, other]: [f64; 3]) -> Message {
    let kinds = [
        (useful, say!("replication", "有效复制")),
        (wasted, say!("thrown away", "到达后丢弃")),
        (other, say!("other traffic", "其他流量")),
    ];
    let flowing = kinds
        .into_iter()
        .filter(|kind| rate(kind.0).0 > 0)
        .map(|(amount, kind)| say!("{kind} {rate}", "{kind} {rate}", kind, rate = rate(amount)));
    flowing
        .reduce(|first, next| say!("{first}, {next}", "{first}，{next}", first, next))
        .unwrap_or(say!("idle", "空闲"))
}
