//! What all parts of a run share.

use dredge_core::Result;

use super::Job;
use crate::{ColumnFamily, Limits, RunControl};

pub(super) struct RunContext<'a> {
    pub family: &'a dyn ColumnFamily,
    pub job: &'a Job,
    pub limits: &'a Limits,
    pub control: &'a RunControl,
}

impl RunContext<'_> {
    pub fn threads(&self) -> usize {
        self.job.threads.max(1)
    }

    pub fn properties<const N: usize>(&self, names: [&str; N]) -> Result<[Option<u64>; N]> {
        let values = self.family.properties(&names)?;
        Ok(std::array::from_fn(|index| values.get(index).copied().flatten()))
    }
}
