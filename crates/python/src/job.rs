//! Runs work without the GIL, where Ctrl-C can stop it.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pourback::{Backend, ErrorKind, Progress, Threads};
use pourback_core::Auto;
use pyo3::prelude::*;

use crate::error::OrRaise;

/// Looking for signals takes the GIL, which a busy thread of Python may keep for 5 ms.
const PAUSE: Duration = Duration::from_millis(100);

/// Runs `work` on so many threads, or on all. If a handler of signals raises, its [`Progress`] stops it.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    work: impl FnOnce(Progress, &dyn Backend) -> pourback::Result<T> + Send,
) -> PyResult<T> {
    watched(py, threads, |look, backend| work(Progress::new(move |_, _, _| look()), backend))
}

/// As [`run`], for work that has no [`Progress`]. It calls a check between its blocks, which fails to stop it.
pub fn run_checking<T: Send>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    work: impl FnOnce(&(dyn Fn() -> pourback::Result<()> + Sync), &dyn Backend) -> pourback::Result<T> + Send,
) -> PyResult<T> {
    watched(py, threads, |look, backend| {
        work(&|| if look().is_break() { Err(ErrorKind::Interrupted.into()) } else { Ok(()) }, backend)
    })
}

type Look = Box<dyn Fn() -> ControlFlow<()> + Send + Sync>;

fn watched<T: Send>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    work: impl FnOnce(Look, &dyn Backend) -> pourback::Result<T> + Send,
) -> PyResult<T> {
    let watch = Arc::new(Mutex::new(Watch { last_look: Instant::now(), raised: None }));
    let (caller, shared) = (thread::current().id(), watch.clone());
    let look: Look = Box::new(move || {
        // Python runs handlers on its main thread alone, and the caller's does a share of every job.
        if thread::current().id() != caller {
            return ControlFlow::Continue(());
        }
        shared.lock().unwrap_or_else(PoisonError::into_inner).look()
    });
    let result = py.detach(|| match threads {
        Some(_) => work(look, &Threads::new(threads)?),
        None => work(look, &Auto),
    });
    let raised = watch.lock().unwrap_or_else(PoisonError::into_inner).raised.take();
    raised.map_or_else(|| result.or_raise(), Err)
}

struct Watch {
    last_look: Instant,
    raised: Option<PyErr>,
}

impl Watch {
    fn look(&mut self) -> ControlFlow<()> {
        if self.raised.is_none() && self.last_look.elapsed() > PAUSE {
            self.raised = Python::try_attach(|py| py.check_signals().err()).flatten();
            self.last_look = Instant::now();
        }
        if self.raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
