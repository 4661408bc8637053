//! Array operations under the allocator of the `pourback` command, which uses freed memory again.

mod jobs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> pourback_core::Result<()> {
    jobs::run()
}
