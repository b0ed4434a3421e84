//! All that a run works with.

use dredge_core::Result;

use super::Job;
use crate::{ColumnFamily, Compactor, Host, Limits, RunControl};

pub struct RunContext<'a> {
    pub family: &'a dyn ColumnFamily,
    pub compactor: &'a dyn Compactor,
    pub host: &'a dyn Host,
    pub job: &'a Job,
    pub limits: &'a Limits,
    pub control: &'a RunControl,
}

impl RunContext<'_> {
    pub(super) fn threads(&self) -> usize {
        self.job.threads.max(1)
    }

    pub(super) fn properties<const N: usize>(&self, names: [&str; N]) -> Result<[Option<u64>; N]> {
        let values = self.family.properties(&names)?;
        Ok(std::array::from_fn(|index| values.get(index).copied().flatten()))
    }
}
