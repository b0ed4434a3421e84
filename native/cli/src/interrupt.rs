//! Ctrl-C, and the SIGTERM of a service manager.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dredge_core::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::exit::Exit;

/// The first signal sets this flag, so that work can stop in order. The second ends the process.
#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn watch() -> Result<Self> {
        let seen = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, seen.clone())
                .and_then(|_| flag::register(signal, seen.clone()))
                .map_err(|e| Error::internal(format!("Cannot watch for signals: {e}.")))?;
        }
        Ok(Self(seen))
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
