//! The built site, in Chromium and Firefox.

mod access;
mod deciding;
mod editing;
mod event_logs;
mod files;
mod join;
mod keeping;
mod layout;
mod mishaps;
mod newcomer;
mod options;
mod promises;
mod recovery;
mod results;
mod shipping;
mod studies;
mod workshops;

/// The `ten-inserts` example: ten copies of 800 s, the last for a write at 54 s.
const TEN_INSERTS: &str = "#example=ten-inserts";
const WORST_RPO: f64 = 7946.0;
