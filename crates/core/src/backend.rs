//! Where work runs.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs independent tasks, one after another or side by side.
///
/// Results never depend on the backend. `examples/backend.rs` plugs one in from outside.
pub trait Backend: Send + Sync {
    /// How many tasks are worth running at once.
    fn workers(&self) -> usize;

    /// Calls `task` once with each number below `tasks`, in any order, and waits for all of them.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

/// Runs every task on the calling thread.
#[derive(Debug, Clone, Copy, Default)]
pub struct Serial;

impl Backend for Serial {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..tasks).for_each(task);
    }
}

/// The backend of operations that are given none: rayon's global pool, or without that feature [`Serial`].
///
/// Within a task of [`for_each`] or [`pipeline`](crate::pipeline) it is serial too, since the backend that
/// was chosen there is busy already. So it is in a process that was forked after the pool had started.
#[derive(Debug, Clone, Copy, Default)]
pub struct Auto;

impl Backend for Auto {
    fn workers(&self) -> usize {
        #[cfg(feature = "rayon")]
        if !IN_TASK.get() && !is_forked() {
            return rayon::current_num_threads();
        }
        1
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        match self.workers() {
            #[cfg(feature = "rayon")]
            workers @ 2.. => {
                let work = share(tasks, task);
                rayon::in_place_scope(|scope| spread(scope, workers.min(tasks), &work));
            }
            _ => Serial.run(tasks, task),
        }
    }
}

/// Whether the global pool was started by a parent process, whose threads a fork does not copy.
#[cfg(feature = "rayon")]
fn is_forked() -> bool {
    static OWNER: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    let process = std::process::id();
    *OWNER.get_or_init(|| process) != process
}

/// Runs tasks on the calling thread and a rayon pool of its own.
#[cfg(feature = "rayon")]
#[derive(Debug)]
pub struct Threads {
    /// All threads but the caller's, which is already awake and whose caches are warm.
    helpers: Option<rayon::ThreadPool>,
}

#[cfg(feature = "rayon")]
impl Threads {
    /// A backend of `threads` threads in all, or of one for each core.
    pub fn new(threads: Option<std::num::NonZeroUsize>) -> crate::Result<Self> {
        let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let helpers = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build());
        Ok(Self { helpers: helpers.transpose().map_err(|error| crate::Error::Threads(error.to_string()))? })
    }
}

#[cfg(feature = "rayon")]
impl Backend for Threads {
    fn workers(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, rayon::ThreadPool::current_num_threads)
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        let Some(helpers) = &self.helpers else { return Serial.run(tasks, task) };
        let work = share(tasks, task);
        helpers.in_place_scope(|scope| spread(scope, self.workers().min(tasks), &work));
    }
}

/// Work for any number of threads, each of which claims the next task until none is left.
#[cfg(feature = "rayon")]
fn share(tasks: usize, task: &(dyn Fn(usize) + Sync)) -> impl Fn() + Sync {
    use std::sync::atomic::{AtomicUsize, Ordering};

    let next = AtomicUsize::new(0);
    move || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims.take_while(|&index| index < tasks).for_each(task);
    }
}

#[cfg(feature = "rayon")]
fn spread<'s>(scope: &rayon::Scope<'s>, threads: usize, work: &'s (impl Fn() + Sync)) {
    (1..threads).for_each(|_| scope.spawn(move |_| work()));
    work();
}

/// Calls `work` on each item, in any order. Items may be disjoint parts of one buffer.
pub fn for_each<T>(
    backend: &dyn Backend,
    items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let (count, items) = (items.len(), Mutex::new(items));
    let task = |_| {
        let _in_task = InTask::enter();
        // A statement of its own, so that the lock is free during the work.
        let item = lock(&items).next();
        if let Some(item) = item {
            work(item);
        }
    };
    if count <= 1 { Serial.run(count, &task) } else { backend.run(count, &task) }
}

/// As [`for_each`], but gives the results in order, or the error of the earliest item that failed.
pub fn try_map<T, U: Send, E: Send>(
    backend: &dyn Backend,
    items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let mut results: Vec<_> = (0..items.len()).map(|_| None).collect();
    for_each(backend, items.zip(&mut results), |(item, result)| *result = Some(work(item)));
    results.into_iter().map(|result| result.expect("a backend runs every task")).collect()
}

thread_local! {
    static IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Keeps [`Auto`] on this thread for as long as it lives.
pub(crate) struct InTask {
    was: bool,
}

impl InTask {
    pub fn enter() -> Self {
        Self { was: IN_TASK.replace(true) }
    }
}

impl Drop for InTask {
    fn drop(&mut self) {
        IN_TASK.set(self.was);
    }
}

/// Poisoning is ignored because the backend passes the panic itself on to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
