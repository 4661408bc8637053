use std::sync::atomic::{AtomicUsize, Ordering};

use pourback_core::{Backend, Serial, pipeline};

fn backends() -> Vec<Box<dyn Backend>> {
    vec![
        Box::new(Serial),
        #[cfg(feature = "rayon")]
        Box::new(pourback_core::Threads::new(5.try_into().ok()).unwrap()),
    ]
}

fn dawdle(item: usize) {
    (0..item * 7 % 13).for_each(|_| std::thread::yield_now());
}

#[test]
fn results_come_in_order_with_few_in_flight() {
    for backend in backends() {
        let (started, mut seen) = (AtomicUsize::new(0), Vec::new());
        let source = || Ok::<_, ()>(Some(started.fetch_add(1, Ordering::SeqCst)).filter(|&item| item < 500));
        let work = |item| {
            dawdle(item);
            Ok(item)
        };
        let sink = |item| {
            assert!(started.load(Ordering::SeqCst) - item <= 2 * backend.workers());
            seen.push(item);
            Ok(())
        };
        pipeline(&*backend, source, work, sink).unwrap();
        assert_eq!(seen, Vec::from_iter(0..500));
    }
}

#[test]
fn the_earliest_error_wins_and_ends_an_endless_stream() {
    for backend in backends() {
        let mut items = 0..;
        let work = |item| {
            dawdle(item);
            if item >= 37 { Err(item) } else { Ok(()) }
        };
        assert_eq!(pipeline(&*backend, || Ok(items.next()), work, Ok), Err(37));
    }
}

#[test]
fn a_panic_reaches_the_caller() {
    for backend in backends() {
        let mut items = 0..;
        let work = |item| {
            assert_ne!(item, 3);
            Ok::<_, ()>(())
        };
        let run = std::panic::AssertUnwindSafe(|| pipeline(&*backend, || Ok(items.next()), work, Ok));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
