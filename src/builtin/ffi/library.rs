//! The calls that hipBLASLt and cuBLASLt have in common.

use std::ffi::CStr;
use std::path::Path;

use super::runtime::Runtime;
use super::symbols::{Address, Reply, Symbols, functions};
use crate::clients::lt::interface::{Interface, shared};
use crate::clients::lt::protocol::Refusal;
use crate::clients::{Family, Version};

/// A heuristic's result has this much after its solution, and begins with the workspace.
const RESULT_TAIL_WORDS: usize = 4;

functions!(Functions {
    create "Create" (*mut Address),
    create_layout "MatrixLayoutCreate" (*mut Address, i32, u64, u64, i64),
    set_layout "MatrixLayoutSetAttribute" (Address, i32, *const u8, usize),
    destroy_layout "MatrixLayoutDestroy" (Address),
    create_descriptor "MatmulDescCreate" (*mut Address, i32, i32),
    set_descriptor "MatmulDescSetAttribute" (Address, i32, *const u8, usize),
    destroy_descriptor "MatmulDescDestroy" (Address),
    create_preference "MatmulPreferenceCreate" (*mut Address),
    set_preference "MatmulPreferenceSetAttribute" (Address, i32, *const u8, usize),
    destroy_preference "MatmulPreferenceDestroy" (Address),
    heuristic "MatmulAlgoGetHeuristic"
        (Address, Address, Address, Address, Address, Address, Address, i32, *mut u64, *mut i32),
    matmul "Matmul" (
        Address, Address, Address, Address, Address, Address, Address, Address,
        Address, Address, Address, Address, *const u64, Address, usize, Address
    ),
});

/// A library that is open, and has not touched the GPU.
pub struct Loaded {
    pub family: Family,
    pub interface: &'static Interface,
    pub version: Version,
    pub(super) symbols: Symbols,
    functions: Functions,
}

pub struct Library {
    pub loaded: Loaded,
    pub runtime: Runtime,
    pub(super) handle: Address,
}

/// A layout, a descriptor or a preference.
pub struct Object {
    pub(super) address: Address,
    set: unsafe extern "C" fn(Address, i32, *const u8, usize) -> i32,
    destroy: unsafe extern "C" fn(Address) -> i32,
}

/// A GEMM as the library is told of it.
pub struct Described {
    pub descriptor: Object,
    pub preference: Object,
    /// Of A, B, C and D, as are the types.
    pub layouts: [Object; 4],
    pub types: [i32; 4],
    pub transposes: [i32; 2],
    pub compute_type: i32,
    pub scale_type: i32,
    /// Alpha and beta, as their type holds them.
    pub factors: [u128; 2],
    /// Takes the place of alpha.
    pub alpha_vector: Option<Address>,
}

/// A solution that the library gave. It checks none when it launches, so none is ever made here.
#[derive(Clone)]
pub struct Algo {
    pub(super) words: [u64; 8],
    pub workspace: u64,
}

/// The memory of one call.
pub struct Call {
    /// A, B, C and D.
    pub matrices: [Address; 4],
    pub workspace: Address,
}

fn check(doing: &str, status: i32) -> Reply<()> {
    if status == 0 {
        return Ok(());
    }
    Err(Refusal::Failed(format!("{doing} failed with the library's status {status}")))
}

// SAFETY, for the rest of this file: host pointers come from live values of the size that the C headers
// ask for, and every other address is one that the library or its runtime gave.
impl Object {
    /// Returns whether the library takes the value.
    pub fn set(&self, attribute: i32, value: &[u8]) -> bool {
        let mut aligned = Aligned([0; 16]);
        aligned.0[..value.len()].copy_from_slice(value);
        unsafe { (self.set)(self.address, attribute, aligned.0.as_ptr(), value.len()) == 0 }
    }
}

#[repr(align(8))]
struct Aligned([u8; 16]);

impl Drop for Object {
    fn drop(&mut self) {
        unsafe { (self.destroy)(self.address) };
    }
}

impl Described {
    pub(super) fn alpha_and_beta(&self) -> [Address; 2] {
        let [alpha, beta] =
            self.factors.each_ref().map(|factor| std::ptr::from_ref(factor).expose_provenance());
        [self.alpha_vector.unwrap_or(alpha), beta]
    }

    pub(super) fn layout_addresses(&self) -> [Address; 4] {
        self.layouts.each_ref().map(|layout| layout.address)
    }
}

impl Loaded {
    pub fn open(family: Family, interface: &'static Interface, file: &Path) -> Reply<Self> {
        let symbols = Symbols::open(file)?;
        let functions = Functions::find(symbols, interface.prefix)?;
        let version = unsafe { version_of(family, symbols)? };
        Ok(Self { family, interface, version, symbols, functions })
    }

    /// `file` is the library's own.
    pub fn open_gpu(self, file: &Path) -> Reply<Library> {
        let runtime = Runtime::start(self.runtime_symbols(file)?, self.interface.runtime_prefix)?;
        let mut handle = 0;
        check("starting", unsafe { (self.functions.create)(&mut handle) })?;
        Ok(Library { loaded: self, runtime, handle })
    }

    /// HIP's is the one that the library is linked to, since a second copy would not share its memory.
    /// cuBLASLt holds its own, hidden, and shares the driver's context with any other.
    fn runtime_symbols(&self, file: &Path) -> Reply<Symbols> {
        if self.family != Family::CuBlasLt {
            return Ok(self.symbols);
        }
        type GetVersion = unsafe extern "C" fn() -> usize;
        let version = unsafe { self.symbols.get::<GetVersion>("cublasLtGetCudartVersion")?() };
        let name = format!("libcudart.so.{}", version / 1000);
        let beside =
            ["", "../../cuda_runtime/lib/"].map(|to| file.with_file_name(to.to_owned() + &name));
        Symbols::open(beside.iter().find(|file| file.exists()).map_or(name.as_ref(), |file| file))
    }
}

unsafe fn version_of(family: Family, symbols: Symbols) -> Reply<Version> {
    if family == Family::CuBlasLt {
        let number =
            unsafe { symbols.get::<unsafe extern "C" fn() -> usize>("cublasLtGetVersion")?() };
        return Ok(Version { number: Some(number as u32), git: None });
    }
    type Get = unsafe extern "C" fn(*const u8, *mut u8) -> i32;
    // These only compare the handle with null, and a real one would need the GPU.
    let no_handle = [0_u8; 4096];
    let mut number = 0_u32;
    let mut git = [0_u8; 256];
    let get_version = unsafe { symbols.get::<Get>("hipblasLtGetVersion")? };
    check("asking the version", unsafe {
        get_version(no_handle.as_ptr(), (&raw mut number).cast())
    })?;
    if let Ok(get_git) = unsafe { symbols.get::<Get>("hipblasLtGetGitRevision") } {
        unsafe { get_git(no_handle.as_ptr(), git.as_mut_ptr()) };
    }
    let git = CStr::from_bytes_until_nul(&git).unwrap_or_default().to_string_lossy().into_owned();
    Ok(Version { number: Some(number), git: Some(git) })
}

impl Library {
    pub fn version(&self) -> u32 {
        self.loaded.version.number.unwrap_or_default()
    }

    pub fn layout(&self, data: i32, (rows, columns): (u64, u64), ld: u64) -> Reply<Object> {
        let functions = &self.loaded.functions;
        let mut address = 0;
        let status =
            unsafe { (functions.create_layout)(&mut address, data, rows, columns, ld as i64) };
        check("describing a matrix", status)?;
        Ok(Object { address, set: functions.set_layout, destroy: functions.destroy_layout })
    }

    pub fn descriptor(&self, compute_type: i32, scale_type: i32) -> Reply<Object> {
        let functions = &self.loaded.functions;
        let mut address = 0;
        if unsafe { (functions.create_descriptor)(&mut address, compute_type, scale_type) } != 0 {
            return Err(Refusal::Unsupported("this library lacks the compute type".to_owned()));
        }
        Ok(Object { address, set: functions.set_descriptor, destroy: functions.destroy_descriptor })
    }

    pub fn preference(&self, workspace: u64) -> Reply<Object> {
        let functions = &self.loaded.functions;
        let mut address = 0;
        check("making a preference", unsafe { (functions.create_preference)(&mut address) })?;
        let preference = Object {
            address,
            set: functions.set_preference,
            destroy: functions.destroy_preference,
        };
        let is_set = preference.set(shared::WORKSPACE_PREFERENCE, &workspace.to_le_bytes());
        check("setting the workspace", i32::from(!is_set)).map(|()| preference)
    }

    /// The library's choices, best first. It gives an error for most GEMMs that it has none for.
    pub fn heuristic(&self, gemm: &Described, most: usize) -> Vec<Algo> {
        let mut results = vec![0; most * self.result_words()];
        let mut count = 0;
        let [a, b, c, d] = gemm.layout_addresses();
        let [descriptor, preference] = [gemm.descriptor.address, gemm.preference.address];
        let heuristic = self.loaded.functions.heuristic;
        let status = unsafe {
            let results = results.as_mut_ptr();
            heuristic(
                self.handle,
                descriptor,
                a,
                b,
                c,
                d,
                preference,
                most as i32,
                results,
                &mut count,
            )
        };
        results.truncate(if status == 0 { count.max(0) as usize * self.result_words() } else { 0 });
        self.algos_in(&results)
    }

    pub(super) fn result_words(&self) -> usize {
        self.loaded.interface.algo_bytes / 8 + RESULT_TAIL_WORDS
    }

    pub(super) fn algos_in(&self, results: &[u64]) -> Vec<Algo> {
        let length = self.loaded.interface.algo_bytes / 8;
        let mut algos = Vec::new();
        for result in results.chunks_exact(self.result_words()) {
            let mut words = [0; 8];
            words[..length].copy_from_slice(&result[..length]);
            algos.push(Algo { words, workspace: result[length] });
        }
        algos
    }

    pub fn launch(&self, gemm: &Described, algo: &Algo, call: &Call) -> Reply<()> {
        let [alpha, beta] = gemm.alpha_and_beta();
        let [a, b, c, d] = call.matrices;
        let [of_a, of_b, of_c, of_d] = gemm.layout_addresses();
        #[rustfmt::skip]
        let status = unsafe {
            (self.loaded.functions.matmul)(
                self.handle, gemm.descriptor.address, alpha, a, of_a, b, of_b, beta, c, of_c, d, of_d,
                algo.words.as_ptr(), call.workspace, algo.workspace as usize, self.runtime.stream,
            )
        };
        check("the launch", status)
    }
}
