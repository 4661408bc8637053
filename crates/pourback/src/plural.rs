//! Numbers of things, in messages.

/// A count and its noun, as in `1 class` and `2 classes`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
