//! Diff strings.
