//! A stream of items, worked on in parallel and delivered in order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::Backend;
use crate::backend::{InTask, lock};

/// Takes items from `source`, runs `work` on them in parallel, and gives the results to `sink` in order.
///
/// Only a few items per worker are in flight, however long the stream is. The error
/// returned is that of the earliest item, so it too is the same on every backend.
///
/// ```
/// use pourback_core::{Serial, pipeline};
///
/// let mut numbers = 1..=4;
/// let mut squares = Vec::new();
/// let square = |n: i32| Ok::<_, String>(n * n);
/// pipeline(&Serial, || Ok(numbers.next()), square, |n| Ok(squares.push(n)))?;
/// assert_eq!(squares, [1, 4, 9, 16]);
/// # Ok::<(), String>(())
/// ```
pub fn pipeline<In, Out: Send, E: Send>(
    backend: &dyn Backend,
    source: impl FnMut() -> Result<Option<In>, E> + Send,
    work: impl Fn(In) -> Result<Out, E> + Sync,
    sink: impl FnMut(Out) -> Result<(), E> + Send,
) -> Result<(), E> {
    let workers = backend.workers().max(1);
    let source = Mutex::new(Some((source, 0)));
    let sink = Mutex::new(sink);
    let queue = Queue::new(2 * workers);
    backend.run(workers, &|_| {
        let (_in_task, _stop_on_panic) = (InTask::enter(), StopOnPanic(&queue));
        while queue.reserve() {
            let Some((index, item)) = take(&source) else { return queue.close() };
            let result = item.and_then(&work);
            queue.deliver(index, result, |out| lock(&sink)(out));
        }
    });
    lock(&queue.state).error.take().map_or(Ok(()), Err)
}

/// The next item and its place in the stream. A source that has ended or failed is not asked again.
fn take<In, E>(
    source: &Mutex<Option<(impl FnMut() -> Result<Option<In>, E>, u64)>>,
) -> Option<(u64, Result<In, E>)> {
    let mut source = lock(source);
    let (mut next, index) = source.take()?;
    let item = next().transpose()?;
    if item.is_ok() {
        *source = Some((next, index + 1));
    }
    Some((index, item))
}

/// Results that wait for their turn at the sink.
struct Queue<Out, E> {
    state: Mutex<State<Out, E>>,
    changed: Condvar,
}

struct State<Out, E> {
    waiting: BTreeMap<u64, Result<Out, E>>,
    /// The index that the sink needs next. It moves on only once the sink is free again.
    turn: u64,
    /// How many more items may be started.
    room: usize,
    closed: bool,
    error: Option<E>,
}

impl<Out, E> Queue<Out, E> {
    fn new(room: usize) -> Self {
        let state = State { waiting: BTreeMap::new(), turn: 0, room, closed: false, error: None };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits for room to start an item. False if no more are wanted.
    fn reserve(&self) -> bool {
        let full = |state: &mut State<Out, E>| state.room == 0 && !state.closed;
        let mut state =
            self.changed.wait_while(lock(&self.state), full).unwrap_or_else(PoisonError::into_inner);
        state.room = state.room.saturating_sub(1);
        !state.closed
    }

    fn close(&self) {
        lock(&self.state).closed = true;
        self.changed.notify_all();
    }

    /// Queues a result, then feeds the sink for as long as the next result is at hand.
    fn deliver(&self, index: u64, result: Result<Out, E>, sink: impl Fn(Out) -> Result<(), E>) {
        let mut state = lock(&self.state);
        state.waiting.insert(index, result);
        loop {
            let turn = state.turn;
            let Some(result) = state.waiting.remove(&turn) else { return };
            drop(state);
            if let Err(error) = result.and_then(&sink) {
                lock(&self.state).error = Some(error);
                return self.close();
            }
            state = lock(&self.state);
            state.turn += 1;
            state.room += 1;
            self.changed.notify_one();
        }
    }
}

/// Keeps the other workers from waiting for ever for a result that a panic has lost.
struct StopOnPanic<'a, Out, E>(&'a Queue<Out, E>);

impl<Out, E> Drop for StopOnPanic<'_, Out, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.close();
        }
    }
}
