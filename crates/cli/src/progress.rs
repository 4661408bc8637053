//! A bar on standard error, if that is a terminal and the work is long.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pourback::Progress;

/// Work that is done by then shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn with_bar<T>(is_hidden: bool, work: impl FnOnce(Progress) -> T) -> T {
    let (bar, start) = (ProgressBar::no_length(), Instant::now());
    if is_hidden || bar.is_hidden() {
        return work(Progress::default());
    }
    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    let measured = style("{msg:22} {wide_bar} {percent:>3}% {elapsed}");
    let endless = style("{msg:22} {spinner} {elapsed}");
    let shown = bar.clone();
    let result = work(Progress::new(move |pass, done, total| {
        if start.elapsed() > PATIENCE {
            if shown.message() != pass {
                shown.set_style(if total.is_some() { &measured } else { &endless }.clone());
                if let Some(total) = total {
                    shown.set_length(total);
                }
                shown.set_message(pass);
            }
            shown.set_position(done);
        }
        ControlFlow::Continue(())
    }));
    bar.finish_and_clear();
    result
}
