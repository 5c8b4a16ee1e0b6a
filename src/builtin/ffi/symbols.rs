//! Functions of an open library, by name.

use std::path::Path;

use crate::clients::lt::protocol::Refusal;

pub type Address = usize;
pub type Reply<T> = Result<T, Refusal>;

/// A library and those that it needs. It is never closed, so its functions stay valid.
#[derive(Clone, Copy)]
pub struct Symbols(&'static libloading::os::unix::Library);

impl Symbols {
    pub fn open(file: &Path) -> Reply<Self> {
        // SAFETY: running this library's code is what the process is for.
        let opened = unsafe { libloading::os::unix::Library::open(Some(file), libc::RTLD_LAZY) };
        match opened {
            Ok(library) => Ok(Self(Box::leak(Box::new(library)))),
            Err(error) => Err(Refusal::Failed(format!("{:#}", anyhow::Error::from(error)))),
        }
    }

    /// # Safety
    /// `F` must be the type of the function.
    pub unsafe fn get<F: Copy>(self, name: &str) -> Reply<F> {
        // SAFETY: passed on to the caller.
        match unsafe { self.0.get::<F>(name) } {
            Ok(function) => Ok(*function),
            Err(_) => Err(Refusal::Unsupported(format!("the library has no function {name}"))),
        }
    }
}

/// Declares a struct of functions that return a status, and finds each under a prefix.
macro_rules! functions {
    ($name:ident { $($field:ident $symbol:literal ($($argument:ty),*),)* }) => {
        struct $name {
            $($field: unsafe extern "C" fn($($argument),*) -> i32,)*
        }

        impl $name {
            fn find(symbols: Symbols, prefix: &str) -> Reply<Self> {
                // SAFETY: the types are those of the C headers.
                unsafe { Ok(Self { $($field: symbols.get(&format!("{prefix}{}", $symbol))?,)* }) }
            }
        }
    };
}
pub(super) use functions;
