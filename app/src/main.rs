//! Drillboard's page. It renders what core works out, and holds no arithmetic of the model.

#[macro_use]
extern crate drillboard_core;
#[macro_use]
mod words;
#[macro_use]
mod later;

mod editor;
mod files;
mod focus;
mod gallery;
mod header;
mod logic;
mod manual;
mod notices;
mod page;
mod results;
mod state;
mod studies;
mod terms;
mod welcome;
mod workshop;

use gloo::utils::document;

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        leptos::logging::error!("{panic}");
        document().get_element_by_id("crashed").map(|notice| notice.remove_attribute("hidden"));
    }));
    leptos::mount::mount_to_body(page::Page);
    document().get_element_by_id("loading").inspect(|notice| notice.remove());
}
