use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{ErrorKind, Result};

type Listener = dyn Fn(&'static str, u64, Option<u64>) -> ControlFlow<()> + Send + Sync;

/// Who hears how far a job has come, and may stop it. By default nobody does.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

impl Progress {
    /// After each block, `listener` gets the name of the pass, how much of it is done, and of how much if that is known.
    ///
    /// Any of the job's threads may call it. If it breaks, the job fails as [`ErrorKind::Interrupted`] and leaves no output.
    pub fn new(
        listener: impl Fn(&'static str, u64, Option<u64>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub(crate) fn report(&self, pass: &'static str, done: u64, total: Option<u64>) -> Result<()> {
        match self.0.as_ref().map(|listener| listener(pass, done, total)) {
            Some(ControlFlow::Break(())) => Err(ErrorKind::Interrupted.into()),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
