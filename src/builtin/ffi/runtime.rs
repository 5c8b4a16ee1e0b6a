//! HIP's or CUDA's runtime: memory, one stream, and its clock.

use std::ffi::{CStr, c_char};

use super::symbols::{Address, Reply, Symbols, functions};
use crate::clients::lt::protocol::Refusal;

const TO_DEVICE: i32 = 1;
const TO_HOST: i32 = 2;
const WITHIN_DEVICE: i32 = 3;
const OUT_OF_MEMORY: i32 = 2;

functions!(Functions {
    set_device "SetDevice" (i32),
    allocate "Malloc" (*mut Address, usize),
    free "Free" (Address),
    copy "Memcpy" (Address, Address, usize, i32),
    set "Memset" (Address, i32, usize),
    create_stream "StreamCreate" (*mut Address),
    synchronize "DeviceSynchronize" (),
    create_event "EventCreate" (*mut Address),
    record "EventRecord" (Address, Address),
    wait_for_event "EventSynchronize" (Address),
    elapsed "EventElapsedTime" (*mut f32, Address, Address),
    take_last_error "GetLastError" (),
});

pub struct Runtime {
    functions: Functions,
    error_text: unsafe extern "C" fn(i32) -> *const c_char,
    pub(super) stream: Address,
    events: [Address; 2],
}

// SAFETY, for all of this block: each host pointer comes from a live reference, with the length that is
// passed beside it. The runtime itself checks addresses on the GPU.
impl Runtime {
    pub(super) fn start(symbols: Symbols, prefix: &str) -> Reply<Self> {
        let functions = Functions::find(symbols, prefix)?;
        let error_text = unsafe { symbols.get(&format!("{prefix}GetErrorString"))? };
        let mut runtime = Self { functions, error_text, stream: 0, events: [0; 2] };
        runtime.check("opening the GPU", unsafe { (runtime.functions.set_device)(0) })?;
        let status = unsafe { (runtime.functions.create_stream)(&mut runtime.stream) };
        runtime.check("making a stream", status)?;
        for place in 0..2 {
            let status = unsafe { (runtime.functions.create_event)(&mut runtime.events[place]) };
            runtime.check("making an event", status)?;
        }
        Ok(runtime)
    }

    fn check(&self, doing: &str, status: i32) -> Reply<()> {
        if status == 0 {
            return Ok(());
        }
        let text = unsafe { CStr::from_ptr((self.error_text)(status)) };
        Err(Refusal::Failed(format!("{doing} failed: {}", text.to_string_lossy())))
    }

    pub fn allocate(&self, bytes: usize) -> Reply<Address> {
        let mut address = 0;
        let status = unsafe { (self.functions.allocate)(&mut address, bytes) };
        if status == OUT_OF_MEMORY {
            // Otherwise the library would take it for the error of its next launch.
            unsafe { (self.functions.take_last_error)() };
            let gib = bytes as f64 / f64::from(1 << 30);
            return Err(Refusal::OutOfMemory(format!("the GPU has no room for {gib:.1} GiB")));
        }
        self.check("allocating", status).map(|()| address)
    }

    pub fn free(&self, address: Address) -> Reply<()> {
        self.check("freeing", unsafe { (self.functions.free)(address) })
    }

    pub fn write(&self, to: Address, bytes: &[u8]) -> Reply<()> {
        let from = bytes.as_ptr().expose_provenance();
        self.check("copying", unsafe { (self.functions.copy)(to, from, bytes.len(), TO_DEVICE) })
    }

    pub fn read(&self, from: Address, bytes: &mut [u8]) -> Reply<()> {
        let to = bytes.as_mut_ptr().expose_provenance();
        self.check("copying", unsafe { (self.functions.copy)(to, from, bytes.len(), TO_HOST) })
    }

    pub fn copy(&self, to: Address, from: Address, bytes: usize) -> Reply<()> {
        self.check("copying", unsafe { (self.functions.copy)(to, from, bytes, WITHIN_DEVICE) })
    }

    pub fn set(&self, to: Address, byte: u8, bytes: usize) -> Reply<()> {
        self.check("filling", unsafe { (self.functions.set)(to, byte.into(), bytes) })
    }

    pub fn wait(&self) -> Reply<()> {
        self.check("the kernel", unsafe { (self.functions.synchronize)() })
    }

    /// The nanoseconds that the GPU takes for what `launch` puts in the stream.
    pub fn time(&self, launch: impl FnOnce() -> Reply<()>) -> Reply<f64> {
        let [start, end] = self.events;
        self.check("timing", unsafe { (self.functions.record)(start, self.stream) })?;
        launch()?;
        self.check("timing", unsafe { (self.functions.record)(end, self.stream) })?;
        self.check("the kernel", unsafe { (self.functions.wait_for_event)(end) })?;
        let mut ms = 0.0;
        self.check("timing", unsafe { (self.functions.elapsed)(&mut ms, start, end) })?;
        Ok(f64::from(ms) * 1e6)
    }
}
