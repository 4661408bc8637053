//! Where work runs.

/// Runs independent tasks, one after another or side by side.
///
/// Callers cut their work without regard to the backend, so results never depend on it.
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
        use std::sync::atomic::{AtomicUsize, Ordering};

        let Some(helpers) = &self.helpers else { return Serial.run(tasks, task) };
        let next = AtomicUsize::new(0);
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claims.take_while(|&index| index < tasks).for_each(task);
        };
        helpers.in_place_scope(|scope| {
            for _ in 1..self.workers().min(tasks) {
                scope.spawn(|_| work());
            }
            work();
        });
    }
}
