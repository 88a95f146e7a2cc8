//! Spreads the driver's own file work, such as listing or syncing many folders, over a few threads.

use common::Result;

/// Applies `work` to each item, in at most `threads` threads of at least `least` items each, and keeps their order.
pub fn parallel_map<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    least: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let run = |chunk: &[T]| chunk.iter().map(&work).collect::<Result<Vec<_>>>();
    let mut chunks = items.chunks(items.len().div_ceil(threads.max(1)).max(least));
    let span = &tracing::Span::current();
    let own = chunks.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let spawn = |chunk| std::thread::Builder::new().spawn_scoped(scope, move || span.in_scope(|| run(chunk)));
        let others = chunks.map(spawn).collect::<Result<Vec<_>, _>>()?;
        let mut results = run(own)?;
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}
