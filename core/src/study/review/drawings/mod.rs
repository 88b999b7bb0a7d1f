//! The report's own drawings, as SVG that the style sheet colours. Lengths are in pixels at the page's width.

mod schedule;
mod sites;
mod system;

use maud::{Markup, html};

const WIDTH: f64 = 680.0;

#[derive(Clone, Copy)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl Area {
    fn draw(self, class: &str) -> Markup {
        html! { rect class=(class) x=(round(self.x)) y=(round(self.y)) width=(round(self.width)) height=(round(self.height)) rx="3" {} }
    }

    fn middle(self) -> f64 {
        self.x + self.width / 2.0
    }

    /// One centred line, whose baseline is this far below the top.
    fn label(self, class: &str, down: f64, words: &str) -> Markup {
        text(&format!("middle {class}"), self.middle(), self.y + down, self.width - 6.0, words)
    }
}

fn round(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

/// SVG does not wrap text, so a line that would be wider than `room` is cut short.
fn text(class: &str, x: f64, y: f64, room: f64, words: &str) -> Markup {
    let size = if class.contains("small") { 10.0 } else { 12.0 };
    let mut used = 0.0;
    let fits = |c: &char| {
        used += size * if *c >= '\u{2e80}' { 1.0 } else { 0.56 };
        used <= room
    };
    let mut shown: String = words.chars().take_while(fits).collect();
    if shown.len() < words.len() {
        shown.pop();
        shown.push('…');
    }
    html! { text class=(class) x=(round(x)) y=(round(y)) { (shown) } }
}

/// The head of an arrow that points to the right.
fn arrowhead(x: f64, y: f64) -> Markup {
    html! { path.head d={ "M" (round(x)) " " (round(y)) "l-7 -3.5v7z" } {} }
}

fn figure(caption: &str, width: f64, height: f64, drawing: &Markup) -> Markup {
    html! {
        figure.drawing {
            figcaption { b { (caption) } }
            svg role="img" aria-label=(caption) viewBox={ "0 0 " (round(width)) " " (round(height)) } { (drawing) }
        }
    }
}
