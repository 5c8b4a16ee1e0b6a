//! The forms in which hipBLASLt and its clients write GEMMs down.

use super::{amax, api_overhead, bench, names, read_command, read_record, read_row};
use crate::clients::reading::{CommandFormat, Formats, RecordFormat, RowFormat};

pub const FORMATS: Formats = Formats {
    commands: &[
        CommandFormat {
            names: &[bench::PROGRAM.name],
            own_options: &["--transA", "--transB"],
            needs_sizes: true,
            read: read_command::matmul,
            wholeness: Some(read_command::wholeness),
        },
        CommandFormat {
            names: &[amax::PROGRAM.name],
            own_options: &[],
            needs_sizes: false,
            read: |options, _, _| read_command::other("amax", options),
            wholeness: None,
        },
        CommandFormat {
            names: &[api_overhead::PROGRAM.name],
            own_options: &[],
            needs_sizes: false,
            read: |options, _, _| read_command::other("api-overhead", options),
            wholeness: None,
        },
    ],
    records: Some(RecordFormat {
        key_prefix: None,
        gemm_word: "matmul",
        is_own: |_| true,
        knows: read_record::knows,
        has_other_functions: false,
        read: read_record::read,
    }),
    rows: Some(RowFormat {
        is_header: read_row::is_header,
        implied_headers: &[names::TUNING_COLUMNS_6_4],
        is_own: |_| true,
        needs_its_command: false,
        repeats: Some(read_row::repeats_for_cpp),
        read: read_row::read,
    }),
    marks: &["Git Version:", "gcnArchName", "]:transA,", "blaslt-Gflops,", "[amax]:", "api_name,"],
    useless_logs: &[(
        &["[HIPBLASLT]", "[rocblaslt_"],
        "it is hipBLASLt's trace, which lacks some of a GEMM's settings; unset HIPBLASLT_LOG_LEVEL and log with HIPBLASLT_LOG_MASK=32",
    )],
    tunable_op_prefix: Some("Gemm_Hipblaslt"),
};
