//! An executor that starts no process.
