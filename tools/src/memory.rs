//! Keeps training within a memory limit by moving large arrays to temporary files.
//!
//! Training works on a few large arrays. [`Allocator`] maps each one on its own: in memory, on large
//! pages, while they fit the limit, and past it in a file with no name, which vanishes however the
//! process ends. So every algorithm is written once, over plain vectors. This needs Linux; elsewhere
//! the system's own paging does the job.

#![allow(unsafe_code)]

core::cfg_select! {
    target_os = "linux" => {
        pub use linux::{Allocator, set_limit};
    }
    _ => {
        pub use std::alloc::System as Allocator;

        /// Does nothing on this system.
        pub fn set_limit(_: usize) {}
    }
}

/// Returns freed small blocks to the system, where its allocator would hoard them.
pub(crate) fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that is not in use.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::sync::{Mutex, MutexGuard, Once, PoisonError};
    use std::time::Duration;
    use std::{io, ptr, thread};

    use memmap2::{Advice, MmapMut, UncheckedAdvice};

    const LARGE: usize = 2 << 20;
    const PAGE: usize = 4096;
    const WATCH_INTERVAL: Duration = Duration::from_micros(500);

    struct Arrays {
        limit: usize,
        in_memory: Vec<MmapMut>,
        on_disk: Vec<MmapMut>,
    }

    static ARRAYS: Mutex<Arrays> =
        Mutex::new(Arrays { limit: usize::MAX, in_memory: Vec::new(), on_disk: Vec::new() });

    /// Nothing large may be allocated while this is held.
    fn arrays() -> MutexGuard<'static, Arrays> {
        ARRAYS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets the memory that the process should stay within. It takes effect under [`Allocator`].
    pub fn set_limit(bytes: usize) {
        arrays().limit = bytes;
    }

    /// A global allocator that obeys [`set_limit`]. If the disk fills, it says so and ends the process.
    pub struct Allocator;

    fn is_large(layout: Layout) -> bool {
        layout.size() >= LARGE && layout.align() <= PAGE
    }

    // SAFETY: a large block is a mapping of its own, which lives until it is freed. The rest is System's.
    unsafe impl GlobalAlloc for Allocator {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's contract is the same.
            if is_large(layout) { map(layout.size()) } else { unsafe { System.alloc(layout) } }
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's contract is the same.
            if is_large(layout) { map(layout.size()) } else { unsafe { System.alloc_zeroed(layout) } }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: the caller's contract is the same.
            if is_large(layout) { unmap(block) } else { unsafe { System.dealloc(block, layout) } }
        }
    }

    fn map(size: usize) -> *mut u8 {
        let arrays = &mut *arrays();
        let used: usize = arrays.in_memory.iter().map(|array| array.len()).sum();
        // The other half is for small blocks, and for the parts of files that are in use.
        let fits = used.saturating_add(size) <= arrays.limit / 2;
        let mapping = if fits { map_memory(size) } else { map_file(size).map_err(|error| give_up(&error)) };
        let Ok(mut mapping) = mapping else { return ptr::null_mut() };
        let block = mapping.as_mut_ptr();
        if fits { &mut arrays.in_memory } else { &mut arrays.on_disk }.push(mapping);
        block
    }

    fn map_memory(size: usize) -> io::Result<MmapMut> {
        // Large pages are only a hint, which a system may decline.
        MmapMut::map_anon(size).inspect(|mapping| drop(mapping.advise(Advice::HugePage)))
    }

    fn unmap(block: *mut u8) {
        let arrays = &mut *arrays();
        for list in [&mut arrays.in_memory, &mut arrays.on_disk] {
            list.retain(|array| array.as_ptr() != block);
        }
    }

    fn map_file(size: usize) -> io::Result<MmapMut> {
        static WATCHER: Once = Once::new();
        WATCHER.call_once(|| drop(thread::spawn(watch)));
        let file = tempfile::tempfile()?;
        // Reserving the blocks now makes a full disk an error here, and not a signal later.
        rustix::fs::fallocate(&file, rustix::fs::FallocateFlags::empty(), 0, size as u64)?;
        // SAFETY: the file has no name, so nothing else can change it.
        unsafe { MmapMut::map_mut(&file) }
    }

    fn give_up(error: &io::Error) -> ! {
        let folder = std::env::temp_dir();
        eprintln!("error: cannot spill to {}: {error}; set TMPDIR or raise --memory", folder.display());
        std::process::exit(1)
    }

    /// Hands the files' pages back to the system whenever the process nears its limit.
    fn watch() {
        while let Some(resident) = resident_bytes() {
            let arrays = arrays();
            if resident > arrays.limit / 8 * 7 {
                for array in &arrays.on_disk {
                    // SAFETY: the mapping is shared, so its contents stay in the file.
                    let _ = unsafe { array.unchecked_advise(UncheckedAdvice::DontNeed) };
                }
            }
            drop(arrays);
            thread::sleep(WATCH_INTERVAL);
        }
    }

    fn resident_bytes() -> Option<usize> {
        let pages =
            std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse::<usize>().ok()?;
        Some(pages * rustix::param::page_size())
    }
}
