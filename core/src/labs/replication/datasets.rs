//! What a replication scenario keeps of its imports. These structs are a stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::log::WriteLog;
use super::rates::{RateRecord, StreamRates};
use crate::base::{Problem, SimTime};
use crate::import::table::midnight;
use crate::scenario::{DatasetReader, DatasetWriter, Datasets, Rows};

#[derive(Clone)]
pub(crate) struct ImportedData {
    /// The workload, which a run replays.
    pub writes: WriteLog,
    /// The rates of log streams, which a run replays too.
    pub rates: Vec<Arc<RateRecord>>,
    /// Observations, which a run is compared with and does not depend on.
    pub lag: Lag,
    /// The rows of MaxCompute's views that the writes were made from, in postcard. Only the next import reads them.
    pub views: Vec<u8>,
    /// The time zone of the wall clock, if it is known. Only the next import reads it.
    pub zone: Option<String>,
}

/// The replication lag that operators saw.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lag {
    pub is_dated: bool,
    /// In time order.
    pub readings: Vec<LagReading>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct LagReading {
    /// Nanoseconds since 1970 on the wall clock if the lag `is_dated`, and otherwise since time 0.
    pub at: i64,
    pub lag: SimTime,
}

/// One reading of lag, on the run's clock.
pub(crate) struct LagSample {
    pub at: SimTime,
    pub lag: SimTime,
}

impl ImportedData {
    pub fn of(writes: WriteLog) -> Self {
        Self { writes, rates: Vec::new(), lag: Lag::default(), views: Vec::new(), zone: None }
    }

    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// Time 0 on the wall clock: that of the writes, or else midnight before the first dated rate.
    pub fn origin(&self) -> Option<i64> {
        let starts = self.rates.iter().filter(|record| record.is_dated).map(|record| record.start);
        self.writes.origin.or(starts.min().map(midnight))
    }

    pub fn rates_of(&self, stream: &str) -> Option<StreamRates> {
        let record = self.rates.iter().find(|record| record.name == stream)?;
        Some(StreamRates::new(Arc::clone(record), self.origin().unwrap_or_default()))
    }

    /// The readings of lag from time 0 on. If the workload has no dates, that is midnight of the first reading's day.
    pub fn observed(&self) -> impl Iterator<Item = LagSample> {
        let first = self.lag.readings.first().map_or(0, |first| first.at);
        let origin = if self.lag.is_dated { self.origin().unwrap_or(midnight(first)) } else { 0 };
        let since_origin = move |at: i64| Some(SimTime(at.checked_sub(origin)?.try_into().ok()?));
        self.lag
            .readings
            .iter()
            .filter_map(move |&LagReading { at, lag }| Some(LagSample { at: since_origin(at)?, lag }))
    }
}

impl Datasets for ImportedData {
    fn write(&self, writer: &mut DatasetWriter) -> Result<(), Problem> {
        writer.put("writes", 1, &self.writes)?;
        if !self.rates.is_empty() {
            writer.put("rates", 1, &self.rates.iter().map(Arc::as_ref).collect::<Vec<_>>())?;
            writer.put("rate-intervals", 1, &self.rates.iter().map(|record| record.interval).collect::<Vec<_>>())?;
        }
        if !self.lag.readings.is_empty() {
            writer.put("lag", 1, &self.lag)?;
        }
        if self.has_views() {
            writer.put("views", 1, &self.views)?;
        }
        if let Some(zone) = &self.zone {
            writer.put("zone", 1, zone)?;
        }
        Ok(())
    }

    fn read(reader: &mut DatasetReader) -> Result<Self, Problem> {
        let mut intervals = reader.take::<Vec<_>>("rate-intervals", 1)?.into_iter().flatten();
        let sampled = |record: RateRecord| {
            Arc::new(RateRecord { interval: intervals.next().unwrap_or_else(|| record.shortest_step()), ..record })
        };
        Ok(Self {
            writes: reader.require("writes", 1)?,
            rates: reader.take::<Vec<_>>("rates", 1)?.into_iter().flatten().map(sampled).collect(),
            lag: reader.take("lag", 1)?.unwrap_or_default(),
            views: reader.take("views", 1)?.unwrap_or_default(),
            zone: reader.take("zone", 1)?,
        })
    }

    fn from_single_block(postcard: &[u8]) -> postcard::Result<Self> {
        postcard::from_bytes(postcard).map(|(writes, lag, views)| Self { lag, views, ..Self::of(writes) })
    }

    fn check(&self) -> Result<(), Problem> {
        self.rates.iter().try_for_each(|record| record.check())?;
        if self.lag.readings.is_sorted() { self.writes.check() } else { Err(Rows::damaged()) }
    }
}
