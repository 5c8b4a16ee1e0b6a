//! Finds the best point of a sweep without running all of it.
