//! Ctrl-C and `kill` leave no hidden copy of the data behind.

use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The process still dies of the signal, so a shell's loop stops too. SIGHUP is left alone, for `nohup` to ignore.
pub fn discard_output_when_stopped() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        signals.forever().try_for_each(|signal| {
            pourback::discard_unfinished();
            emulate_default_handler(signal)
        })
    };
    thread::Builder::new().spawn(watch).map(drop)
}
