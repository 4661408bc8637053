//! Array operations under the system's allocator, which is what most programs have, and NumPy too.

mod jobs;

fn main() -> pourback_core::Result<()> {
    jobs::run()
}
