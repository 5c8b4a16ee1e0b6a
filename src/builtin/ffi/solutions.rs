//! The few calls in which the two libraries differ: naming, listing and choosing a solution.
//!
//! hipBLASLt has these only in C++. They are called by their mangled names, with the layouts that
//! libstdc++ gives a string and a vector on x86-64.

use super::library::{Algo, Described, Library};
use super::symbols::{Address, Reply};
use crate::clients::lt::protocol::Refusal;
use crate::clients::{Family, cublaslt};
use crate::problem::matmul::SolutionIndex;

const SOLUTION_NAME: &str =
    "_ZN13hipblaslt_ext23getSolutionNameFromAlgoB5cxx11EPvR22_hipblasLtMatmulAlgo_t";
const KERNEL_NAME: &str =
    "_ZN13hipblaslt_ext21getKernelNameFromAlgoB5cxx11EPvR22_hipblasLtMatmulAlgo_t";
const ALL_ALGOS: &str = "_ZN13hipblaslt_ext11getAllAlgosEPvNS_8GemmTypeE18hipblasOperation_tS2_11hipDataTypeS3_S3_S3_20hipblasComputeType_tRSt6vectorI33_hipblasLtMatmulHeuristicResult_tSaIS6_EE";
const IS_SUPPORTED: &str = "_ZN13hipblaslt_ext21matmulIsAlgoSupportedEPvP27hipblasLtMatmulDescOpaque_tPKvP29hipblasLtMatrixLayoutOpaque_tS6_S4_S6_S6_R22_hipblasLtMatmulAlgo_tRm";
const FROM_INDEX: &str = "_ZN13hipblaslt_ext17getAlgosFromIndexEPvRSt6vectorIiSaIiEERS1_I33_hipblasLtMatmulHeuristicResult_tSaIS5_EE";
const DELETE: &str = "_ZdlPv";
const PLAIN_GEMM: i32 = 1;
/// More than a heuristic gives, where that is the only list.
const MANY: usize = 4096;

#[repr(C)]
struct CppString {
    text: *const u8,
    length: usize,
    room: [u8; 16],
}

#[repr(C)]
struct CppVector<T> {
    begin: *const T,
    end: *const T,
    end_of_storage: *const T,
}

// SAFETY, for all of this file: each type is that of the function that the name spells, and what the
// library allocated is copied before it is freed with the library's own `delete`.
impl Library {
    fn is_cuda(&self) -> bool {
        self.loaded.family == Family::CuBlasLt
    }

    pub fn index_of(&self, algo: &Algo) -> Option<SolutionIndex> {
        if self.is_cuda() {
            return cublaslt::index_of(self.settings_of(algo)?);
        }
        Some((algo.words[0] as i32).into())
    }

    /// The solution's name and its kernel's.
    pub fn names_of(&self, algo: &Algo) -> [Option<String>; 2] {
        if self.is_cuda() {
            return [self.settings_of(algo).map(cublaslt::name_of), None];
        }
        [SOLUTION_NAME, KERNEL_NAME].map(|function| self.cpp_name(function, algo.clone()))
    }

    /// Every solution that fits the GEMM, whatever workspace it needs.
    pub fn all_for(&self, gemm: &Described) -> Reply<Vec<Algo>> {
        type All = unsafe extern "C" fn(
            Address,
            i32,
            i32,
            i32,
            i32,
            i32,
            i32,
            i32,
            i32,
            *mut CppVector<u64>,
        ) -> i32;
        let Ok(all) = (unsafe { self.loaded.symbols.get::<All>(ALL_ALGOS) }) else {
            return Ok(self.heuristic(gemm, MANY));
        };
        let ([op_a, op_b], [a, b, c, d]) = (gemm.transposes, gemm.types);
        let listed = self.cpp_results(|out| unsafe {
            all(self.handle, PLAIN_GEMM, op_a, op_b, a, b, c, d, gemm.compute_type, out)
        });
        let mut fitting = Vec::new();
        for algo in listed {
            fitting.extend(self.fitted(gemm, algo)?);
        }
        Ok(fitting)
    }

    /// `None` if there is no such solution, or if it does not fit the GEMM.
    pub fn with_index(&self, gemm: &Described, index: SolutionIndex) -> Reply<Option<Algo>> {
        if self.is_cuda() {
            return self.with_settings(gemm, cublaslt::values_of(index));
        }
        type FromIndex =
            unsafe extern "C" fn(Address, *const CppVector<i32>, *mut CppVector<u64>) -> i32;
        let from_index = unsafe { self.loaded.symbols.get::<FromIndex>(FROM_INDEX)? };
        let Ok(index) = i32::try_from(index).map(|index| [index]) else { return Ok(None) };
        let std::ops::Range { start: begin, end } = index.as_ptr_range();
        let indices = CppVector { begin, end, end_of_storage: end };
        match self.cpp_results(|out| unsafe { from_index(self.handle, &indices, out) }).pop() {
            Some(algo) => self.fitted(gemm, algo),
            None => Ok(None),
        }
    }

    fn fitted(&self, gemm: &Described, mut algo: Algo) -> Reply<Option<Algo>> {
        type IsSupported = unsafe extern "C" fn(
            Address,
            Address,
            Address,
            Address,
            Address,
            Address,
            Address,
            Address,
            *mut u64,
            *mut u64,
        ) -> i32;
        let is_supported = unsafe { self.loaded.symbols.get::<IsSupported>(IS_SUPPORTED)? };
        let ([alpha, beta], [a, b, c, d]) = (gemm.alpha_and_beta(), gemm.layout_addresses());
        let words = algo.words.as_mut_ptr();
        let descriptor = gemm.descriptor.address;
        let status = unsafe {
            is_supported(
                self.handle,
                descriptor,
                alpha,
                a,
                b,
                beta,
                c,
                d,
                words,
                &mut algo.workspace,
            )
        };
        Ok((status == 0).then_some(algo))
    }

    fn cpp_results(&self, fill: impl FnOnce(*mut CppVector<u64>) -> i32) -> Vec<Algo> {
        let none = std::ptr::null();
        let mut out = CppVector { begin: none, end: none, end_of_storage: none };
        let status = fill(&mut out);
        if out.begin.is_null() {
            return Vec::new();
        }
        let words = unsafe {
            std::slice::from_raw_parts(out.begin, out.end.offset_from_unsigned(out.begin))
        };
        let algos = if status == 0 { self.algos_in(words) } else { Vec::new() };
        self.cpp_delete(out.begin.cast());
        algos
    }

    fn cpp_name(&self, function: &str, mut algo: Algo) -> Option<String> {
        // Elsewhere the string is returned through another register.
        if !cfg!(target_arch = "x86_64") {
            return None;
        }
        type Name = unsafe extern "C" fn(*mut CppString, Address, *mut u64);
        let name = unsafe { self.loaded.symbols.get::<Name>(function).ok()? };
        let mut out = CppString { text: std::ptr::null(), length: 0, room: [0; 16] };
        unsafe { name(&mut out, self.handle, algo.words.as_mut_ptr()) };
        let text =
            String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(out.text, out.length) });
        let text = text.into_owned();
        if out.text != out.room.as_ptr() {
            self.cpp_delete(out.text);
        }
        Some(text).filter(|text| !text.is_empty())
    }

    fn cpp_delete(&self, pointer: *const u8) {
        if let Ok(delete) =
            unsafe { self.loaded.symbols.get::<unsafe extern "C" fn(*const u8)>(DELETE) }
        {
            unsafe { delete(pointer) };
        }
    }

    fn settings_of(&self, algo: &Algo) -> Option<[i32; 9]> {
        type Get = unsafe extern "C" fn(*const u64, i32, *mut i32, usize, *mut usize) -> i32;
        let get =
            unsafe { self.loaded.symbols.get::<Get>("cublasLtMatmulAlgoConfigGetAttribute").ok()? };
        let mut values = [0; 9];
        for ((number, setting), value) in (0..).zip(&cublaslt::SETTINGS).zip(&mut values) {
            // An older library lacks the last ones, which then stay 0.
            unsafe { get(algo.words.as_ptr(), number, value, setting.bytes, &mut 0) };
        }
        Some(values)
    }

    fn with_settings(&self, gemm: &Described, values: [i32; 9]) -> Reply<Option<Algo>> {
        type Init =
            unsafe extern "C" fn(Address, i32, i32, i32, i32, i32, i32, i32, *mut u64) -> i32;
        type Set = unsafe extern "C" fn(*mut u64, i32, *const i32, usize) -> i32;
        type Check = unsafe extern "C" fn(
            Address,
            Address,
            Address,
            Address,
            Address,
            Address,
            *const u64,
            *mut u64,
        ) -> i32;
        let symbols = self.loaded.symbols;
        let init = unsafe { symbols.get::<Init>("cublasLtMatmulAlgoInit")? };
        let set = unsafe { symbols.get::<Set>("cublasLtMatmulAlgoConfigSetAttribute")? };
        let check = unsafe { symbols.get::<Check>("cublasLtMatmulAlgoCheck")? };
        let mut words = [0; 8];
        let algo = words.as_mut_ptr();
        let ([a, b, c, d], compute, scale) = (gemm.types, gemm.compute_type, gemm.scale_type);
        if unsafe { init(self.handle, compute, scale, a, b, c, d, values[0], algo) } != 0 {
            return Ok(None);
        }
        for ((number, setting), value) in (0..).zip(&cublaslt::SETTINGS).zip(&values).skip(1) {
            if unsafe { set(algo, number, value, setting.bytes) } != 0 && *value != 0 {
                return Err(Refusal::Unsupported("this library lacks that solution".to_owned()));
            }
        }
        let mut result = vec![0; self.result_words()];
        let [a, b, c, d] = gemm.layout_addresses();
        let descriptor = gemm.descriptor.address;
        let status =
            unsafe { check(self.handle, descriptor, a, b, c, d, algo, result.as_mut_ptr()) };
        let fitted = self.algos_in(&result).pop().filter(|_| status == 0);
        Ok(fitted.map(|fitted| Algo { words, ..fitted }))
    }
}
