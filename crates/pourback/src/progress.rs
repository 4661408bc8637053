use std::fmt;
use std::sync::Arc;

type Listener = dyn Fn(&'static str, u64, Option<u64>) + Send + Sync;

/// Who hears how far a job has come. By default nobody does.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

impl Progress {
    /// After each block, `listener` gets the name of the pass, how much of it is done, and of how much if that is known.
    pub fn new(listener: impl Fn(&'static str, u64, Option<u64>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub(crate) fn report(&self, pass: &'static str, done: u64, total: Option<u64>) {
        self.0.iter().for_each(|listener| listener(pass, done, total));
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
