//! A chart: its canvas, its legend with readings at the cursor, and its data as a table.

use std::sync::Arc;

use drillboard_core::Lang;
use drillboard_core::internal::{Chart, Drawing, Ink, Localize, Moment, Overview, Palette, Timeline};
use leptos::ev;
use leptos::html::Canvas;
use leptos::prelude::*;
use plotters_canvas::CanvasBackend;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, MouseEvent};

use crate::state::App;
use crate::words::plain;

/// One chart of the current result.
#[derive(Clone, Copy)]
struct Shown {
    app: App,
    id: StoredValue<String>,
}

impl Shown {
    fn with<T>(self, read: impl FnOnce(&Timeline, &Chart) -> T) -> Option<T> {
        self.within(self.app.engine.overview, read)
    }

    fn within<T>(
        self,
        source: RwSignal<Option<Arc<Overview>>>,
        read: impl FnOnce(&Timeline, &Chart) -> T,
    ) -> Option<T> {
        let overview = source.get()?;
        Some(read(&overview.timeline, overview.timeline.chart(&self.id.read_value())?))
    }
}

#[component]
pub fn Charts(are_main: bool) -> impl IntoView {
    let app = App::get();
    let ids = move || {
        let charts = app.engine.overview.get().into_iter().flat_map(|overview| {
            overview.timeline.charts.iter().map(|chart| (chart.id.clone(), chart.is_main)).collect::<Vec<_>>()
        });
        charts.filter_map(|(id, is_main)| (is_main == are_main).then_some(id)).collect::<Vec<_>>()
    };
    view! { <For each=ids key=Clone::clone children=move |id| card(Shown { app, id: StoredValue::new(id) }) /> }
}

fn card(shown: Shown) -> impl IntoView {
    let lang = shown.app.preferences.lang;
    let shows_table = RwSignal::new(false);
    let title = Memo::new(move |_| shown.with(|_, chart| chart.title.get(lang.get())));
    view! {
        <figure class="card chart" data-chart=shown.id.get_value()>
            <figcaption>
                <h2>{title}</h2>
                {legend(shown)}
                <button class="quiet" aria-pressed=move || shows_table.get().to_string()
                    on:click=move |_| shows_table.update(|shows| *shows = !*shows)>
                    {tr!("Table", "看数据")}
                </button>
            </figcaption>
            {plot(shown, title)}
            <Show when=move || shows_table.get()>
                <div class="scroller" tabindex=0 role="group" aria-label=title>
                    {move || shown.with(|_, chart| table(chart, lang.get()))}
                </div>
            </Show>
        </figure>
    }
}

fn plot(shown: Shown, title: Memo<Option<String>>) -> impl IntoView {
    let app = shown.app;
    let canvas = NodeRef::<Canvas>::new();
    let resized = Trigger::new();
    let listener = window_event_listener(ev::resize, move |_| resized.notify());
    on_cleanup(move || listener.remove());
    Effect::new(move |_| {
        resized.track();
        app.preferences.is_dark.track();
        let (canvas, baseline, lang) = (canvas.get()?, app.baseline.get(), app.preferences.lang.get());
        shown.with(|timeline, chart| {
            paint(&canvas, timeline, chart, baseline.as_ref().map(|baseline| &baseline.timeline), lang)
        })
    });

    let instant = move |event: &MouseEvent| {
        let bounds = canvas.get_untracked()?.get_bounding_client_rect();
        let share = (f64::from(event.client_x()) - bounds.left() - Drawing::LEFT)
            / (bounds.width() - Drawing::LEFT - Drawing::RIGHT);
        untrack(|| shown.with(|timeline, _| timeline.instant(share)))
    };
    let left = move |at| {
        shown
            .with(|timeline, _| {
                format!(
                    "calc({}px + (100% - {}px) * {})",
                    Drawing::LEFT,
                    Drawing::LEFT + Drawing::RIGHT,
                    timeline.share(at)
                )
            })
            .unwrap_or_default()
    };
    view! {
        <div class="plot" on:mousemove=move |event| app.hovered.set(instant(&event)) on:mouseleave=move |_| app.hovered.set(None)
            on:click=move |event| { app.chosen.set(instant(&event)); app.hovered.set(None) }>
            <canvas node_ref=canvas role="img" aria-label=title />
            <div class="cursor chosen" style:left=move || left(app.failure_time()) />
            <div class="cursor" style:left=move || left(app.cursor())>
                <span>{move || Moment(app.cursor()).localize(app.preferences.lang.get())}</span>
            </div>
        </div>
    }
}

fn paint(
    canvas: &HtmlCanvasElement,
    timeline: &Timeline,
    chart: &Chart,
    baseline: Option<&Timeline>,
    lang: Lang,
) -> Option<()> {
    let (ratio, bounds) = (window().device_pixel_ratio(), canvas.get_bounding_client_rect());
    // Setting the size also clears it.
    canvas.set_width((bounds.width() * ratio).round() as u32);
    canvas.set_height((bounds.height() * ratio).round() as u32);
    // The backend shares this context, whose mitred corners would spike past the data.
    canvas.get_context("2d").ok()??.unchecked_into::<CanvasRenderingContext2d>().set_line_join("round");
    let style = window().get_computed_style(canvas).ok()??;
    let palette = Palette::new(|tone| style.get_property_value(&format!("--{tone}")).unwrap_or_default());
    Drawing { timeline, chart, baseline, palette, lang, ratio }
        .draw(CanvasBackend::with_canvas_object(canvas.clone())?)
        .ok()
}

fn legend(shown: Shown) -> impl IntoView {
    let app = shown.app;
    let keys = Memo::new(move |_| {
        shown.with(|_, chart| chart.series.iter().map(|series| (series.ink, series.label.clone())).collect::<Vec<_>>())
    });
    let readings = Memo::new(move |_| shown.with(|_, chart| chart.readings(app.cursor()).collect::<Vec<_>>()));
    let before = Memo::new(move |_| {
        shown.within(app.baseline, |timeline, chart| chart.total_reading(app.cursor(), timeline.duration))
    });
    let has_baseline = Memo::new(move |_| before.read().is_some());
    let lang = app.preferences.lang;
    let entry = move |(index, (ink, label))| {
        let reading = move || Some(readings.read().as_ref()?.get::<usize>(index)?.get(lang.get()));
        view! { <li>{swatch(ink)}{plain(label)}" "<b>{reading}</b></li> }
    };
    view! {
        <ul class="legend">
            {move || keys.get().into_iter().flatten().enumerate().map(entry).collect_view()}
            <Show when=move || has_baseline.get()>
                <li>{swatch(Ink::BASELINE)}{tr!("baseline", "基线")}" "<b>{move || before.get().flatten().map(|reading| reading.get(lang.get()))}</b></li>
            </Show>
        </ul>
    }
}

fn swatch(ink: Ink) -> impl IntoView {
    let dashes = ink.dash.pattern().map(|(stroke, gap)| format!("{stroke} {gap}"));
    view! {
        <svg width=21 height=10 aria-hidden="true" style:color=format!("var(--{})", ink.tone.name())>
            {ink.is_filled.then(|| view! { <rect y=2 width=21 height=8 fill="currentColor" opacity=0.2 /> })}
            <path d=if ink.is_filled { "M0 2H21" } else { "M0 5H21" } stroke="currentColor" stroke-width=1.6 stroke-dasharray=dashes />
        </svg>
    }
}

fn table(chart: &Chart, lang: Lang) -> impl IntoView + use<> {
    let row = |at| {
        view! {
            <tr>
                <th scope="row">{Moment(at).localize(lang)}</th>
                {chart.readings(at).map(|reading| view! { <td>{reading.get(lang)}</td> }).collect_view()}
            </tr>
        }
    };
    view! {
        <table class="numbers">
            <thead><tr><th>{tr!("Time", "时刻")}</th>{chart.series.iter().map(|series| view! { <th>{series.label.get(lang)}</th> }).collect_view()}</tr></thead>
            <tbody>{chart.instants().into_iter().map(row).collect_view()}</tbody>
        </table>
    }
}
