//! A backend from outside the crate: plain scoped threads, and a count of the tasks that they ran.
//!
//!     cargo run -p pourback-core --example backend

use std::sync::atomic::{AtomicUsize, Ordering};

use pourback_core::{Backend, DType, NDArray, Result, Serial};

struct Scoped {
    threads: usize,
    tasks_run: AtomicUsize,
}

impl Backend for Scoped {
    fn workers(&self) -> usize {
        self.threads
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        self.tasks_run.fetch_add(tasks, Ordering::Relaxed);
        std::thread::scope(|scope| {
            for first in 0..self.threads {
                scope.spawn(move || (first..tasks).step_by(self.threads).for_each(task));
            }
        });
    }
}

fn main() -> Result<()> {
    let backend = Scoped { threads: 3, tasks_run: AtomicUsize::new(0) };
    let ramp = NDArray::linspace(0.0, 1.0, 4_000_000, DType::F32)?;
    let halves = ramp.cast_on(DType::F16, &backend)?;
    assert_eq!(halves, ramp.cast_on(DType::F16, &Serial)?);
    println!("{halves:?} in {} tasks", backend.tasks_run.into_inner());
    Ok(())
}
