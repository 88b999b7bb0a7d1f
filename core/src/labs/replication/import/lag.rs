//! Imports the lag that operators observed, which is drawn over the simulated RPO.

use super::ImportContext;
use super::kind::FileKind;
use crate::base::{Problem, limits};
use crate::import::table::{Column, Sheet, Skipped, midnight};
use crate::labs::replication::datasets::{ImportedData, Lag, LagReading};

const LAG_HEADINGS: &[&str] =
    &["seconds", "lag", "lag_s", "lag_seconds", "rpo", "rpo_s", "delay", "延迟", "延迟秒数", "秒", "秒数"];
pub(super) const COLUMNS: [Column; 2] = [super::writes::COLUMNS[0], Column::required(LAG_HEADINGS)];

/// Reads the lag from these files, or keeps the earlier readings if there are none. `origin` is time 0 of the workload.
/// Times are stored with the UTC offset in force at time 0, so that a run needs no time zone.
pub(super) async fn import(
    sheets: Vec<Sheet>,
    earlier: Option<&ImportedData>,
    origin: Option<i64>,
    context: &mut ImportContext,
) -> Result<Lag, Problem> {
    let mut lag = None;
    for sheet in sheets {
        lag = Some(read(sheet, lag, context).await?);
        context.files_read += 1;
    }
    let zone = context.zone.clone().unwrap_or_default();
    let kept = || {
        let lag = &earlier?.lag;
        let first = lag.readings.first()?.at;
        Some(shifted(lag.clone(), -zone.offset_at(earlier?.origin().unwrap_or(midnight(first)))))
    };
    let lag = lag.or_else(kept).unwrap_or_default();
    let first_day = lag.readings.first().map_or(0, |first| midnight(zone.wall(first.at)));
    Ok(shifted(lag, zone.offset_at(origin.unwrap_or(first_day))))
}

fn shifted(mut lag: Lag, by: i64) -> Lag {
    if lag.is_dated {
        lag.readings.iter_mut().for_each(|reading| reading.at = reading.at.saturating_add(by));
    }
    lag
}

/// Adds to what other files of this import gave. Dates become instants.
async fn read(sheet: Sheet, earlier: Option<Lag>, context: &mut ImportContext) -> Result<Lag, Problem> {
    let (name, mut skipped, mut times, mut lags) =
        (sheet.name.clone(), Skipped::default(), context.time_column(), Vec::new());
    let used = context.rows(sheet, &COLUMNS, &mut skipped, |row, _| {
        times.push(row.cells[0], row).map_err(|problem| row.blame(0, problem))?;
        lags.push(row.duration(row.cells[1]).map_err(|problem| row.blame(1, problem))?);
        limits::WRITES.check(lags.len() as f64)
    });
    let used = used.await?;
    context.account(&name, FileKind::Lag, used, &skipped);
    let times = context.resolve(times)?;
    let mut lag = earlier.unwrap_or(Lag { is_dated: times.zone.is_some(), readings: Vec::new() });
    if lag.is_dated != times.zone.is_some() {
        return Err(problem!(
            "One file of observed lag uses dates, and another uses seconds from the start.",
            "实测延迟的文件中，有的用日期，有的用距开始的秒数。"
        ));
    }
    let zone = context.zone.clone().filter(|_| lag.is_dated).unwrap_or_default();
    lag.readings
        .extend(times.walls.into_iter().zip(lags).map(|(wall, lag)| LagReading { at: zone.instant(wall), lag }));
    lag.readings.sort_unstable();
    Ok(lag)
}
