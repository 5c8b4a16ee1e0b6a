# What Tensile 4.44 (classic) and TensileLite 4.33 (lite) accept.
globals:
  both: [Architecture, AssemblerPath, BenchmarkDataPath, BenchmarkProblemsPath, BoundsCheck, CCompiler, CEqualD,
    CMakeBuildType, CMakeCFlags, CMakeCXXFlags, CSVExportWinner, CSVMergeSameProblemID, ClientArgs,
    ClientBuildPath, ClientExecutionLockPath, ClientLogLevel, CodeFromFiles, CodeObjectVersion, ConfigPath,
    CpuThreads, CurrentISA, CustomKernelDirectory, CxxCompiler, DataInitTypeA, DataInitTypeAB,
    DataInitTypeAlpha, DataInitTypeB, DataInitTypeBeta, DataInitTypeC, DataInitTypeD, DebugKernel, Device,
    DeviceLDS, DumpTensors, EmbedLibrary, EnableAsserts, EnableDebugA, EnableDebugB, EnableDebugC,
    EnqueuesPerSync, ExitOnFails, ExpandRanges, ExpectedValueC, ForceCExpectedValue, ForceGenerateKernel,
    ForceRedoBenchmarkProblems, ForceRedoLibraryClient, ForceRedoLibraryLogic, GenerateManifestAndExit,
    GenerateSourcesAndExit, GranularityThreshold, HardwareMonitor, HipClangVersion, IndexChars, KeepBuildTmp,
    KernelTime, LazyLibraryLoading, LibraryClientPath, LibraryFormat, LibraryLogicPath, LibraryPrintDebug,
    LibraryUpdateComment, LibraryUpdateFile, MaxFileName, MaxLDS, MaxWorkspaceSize, MergeFiles,
    MinimumRequiredVersion, NumBenchmarks, NumElementsToValidate, NumMergedFiles, NumWarmups, OutputPath,
    PerfModelL2ReadBwMul, PerfModelL2ReadHits, PerfModelL2WriteHits, PerfModelReadEfficiency, PerformanceMetric,
    PinClocks, Platform, PreciseKernelTime, PrintIndexAssignments, PrintLevel, PrintSolutionRejectionReason,
    PrintTensorA, PrintTensorB, PrintTensorC, PrintTensorD, PrintTensorRef, PrintWinnersOnly, PristineOnGPU,
    ROCmPath, ROCmSMIPath, RuntimeLanguage, ScriptPath, SeparateArchitectures, ShortNames, ShowProgressBar,
    SleepPercent, SolutionSelectionAlg, SortProblems, SourcePath, SupportedISA, SyncsPerBenchmark,
    UnrollLoopEfficiencyEnable, ValidationMaxToPrint, ValidationPrintValids, WavefrontWidth, WorkingPath]
  classic: [Assembler, BufferOffsetA, BufferOffsetB, BufferOffsetC, BufferOffsetD, ConvolutionVsContraction,
    DebugSkipAtomic, DebugSkipNonAtomic, DictLibraryLogic, ExperimentalLogicDir, FlushCount, FlushMemorySize,
    HipConfig, IgnoreAsmCapCache, MaxDepthU, OffloadBundler, PrintConvolutionUsage, ROCmAgentEnumeratorPath,
    VerifyManifest]
  lite: [AMDGPUArchPath, AsmDebug, BuildIdKind, DataInitSeed, DataInitTypeBias, DataInitTypeE, DataInitTypeScaleA,
    DataInitTypeScaleAlphaVec, DataInitTypeScaleB, DataInitTypeScaleC, DataInitTypeScaleD,
    DataInitValueActivationArgs, EnableHalf, EnableMarker, ExitAfterKernelGen, LogicFormat, MaxEnqueuesPerSync,
    MinFlopsPerSync, MinKForGSU, NewClient, PackageLibrary, PrintCodeCommands, PrintTensorAmaxD,
    PrintTensorBias, PrintTiming, Profiler, PruneSparseMode, RotatingBufferSize, RotatingMode, SaveTemps,
    SplitGSU, UseUserArgs, ValidateLibrary]
problem_type:
  both: [AllowNoFreeDims, Batched, ComplexConjugateA, ComplexConjugateB, ComputeDataType, DataType, DestDataType,
    F32XdlMathOp, HighPrecisionAccumulate, IndexAssignmentsA, IndexAssignmentsB, IndexAssignmentsLD,
    MirrorDimsA, MirrorDimsB, NumIndicesC, NumIndicesLD, OperationType, SetConstStrideA, SetConstStrideB,
    SilentHighPrecisionAccumulate, StochasticRounding, StridedBatched, TileAwareSelection, TransposeA,
    TransposeB, UseBeta, UseInitialStridesAB, UseInitialStridesCD]
  classic: [ConvolutionConfig, Fp16AltImpl, Fp16AltImplRound, Fp32toFp8SWClip, Fp8NoPackUpConversion, ZeroPadA, ZeroPadB]
  lite: [Activation, ActivationComputeDataType, ActivationNoGuard, ActivationType,
    BiasDataTypeList, BiasSrc, DataTypeA, DataTypeAmaxD,
    DataTypeB, DataTypeE, Gradient, GroupedGemm, MirrorDimsMetadata, OutputAmaxD, SetConstStrideBias, Sparse,
    SupportUserArgs, UseBias, UseE, UseScaleAB, UseScaleAlphaVec, UseScaleCD]
logic:
  both: [ArchitectureName, DeviceNames, ScheduleName, SolutionImportanceMin]
  classic: []
  lite: [LibraryType]
gemm_types:
  both: [4XI8/I/I, B/B/S, B/S/S, B8/B8/S, B8/H/S, B8/S/S, B8F8/B8/S, B8F8/H/S, B8F8/S/S, C/C/C, D/D/D, F8/F8/S, F8/H/S,
    F8/S/S, F8B8/B8/S, F8B8/H/S, F8B8/S/S, H/H/H, H/H/S, H/S/S, I8/I/I, S/S/S, Z/Z/Z]
  classic: []
  lite: [B/H/S, B8/B/S, B8/F8/S, B8F8/B/S, B8F8/F8/S, F8/B/S, F8/B8/S, F8B8/B/S, F8B8/F8/S, H/F8/S, I8/B/S, I8/H/S,
    I8/I/S, I8/I8/I, I8/I8/S]
# The values of a solution parameter: numbers, ranges and words, or `any`. A switch is 0..1.
parameters:
  both:
    1LDSBuffer: "-1..1"
    AssertAIGreaterThanEqual: any
    AssertAILessThanEqual: any
    AssertFree0ElementMultiple: "1..2 4 8 16"
    AssertFree1ElementMultiple: "1..2 4 8 16"
    BufferLoad: "0..1"
    BufferStore: "0..1"
    ClusterLocalRead: "0..1"
    CustomKernelName: any
    DebugStreamK: "0..3"
    DirectToVgprA: "0..1"
    DirectToVgprB: "0..1"
    ExpandPointerSwap: "0..1"
    GlobalReadPerMfma: any
    GlobalSplitUWorkGroupMappingRoundRobin: "0..1"
    GroupLoadStore: "0..1"
    ISA: any
    InnerUnroll: "1..2 4 8 16 32 64"
    InterleaveAlpha: "0..1"
    LocalReadVectorWidth: "-1 1..2 4 8 16"
    LocalWritePerMfma: any
    MIArchVgpr: "0..1"
    MacroTile: any
    MagicDivAlg: "0..2"
    MatrixInstruction: any
    MaxOccupancy: "1..40"
    MaxVgprNumber: "0..256"
    MinVgprNumber: "0..255"
    NoReject: "0..1"
    NonTemporalA: "0..7"
    NonTemporalB: "0..7"
    NonTemporalC: "0..7"
    NonTemporalD: "0..7"
    NumLoadsCoalescedA: "-1..64"
    NumLoadsCoalescedB: "-1..64"
    OptNoLoadLoop: "0..2"
    PrefetchGlobalRead: "0..2"
    PrefetchLocalRead: "0..128"
    ScheduleGlobalRead: "0..1"
    ScheduleIterAlg: "0..3"
    ScheduleLocalWrite: "0..1"
    SourceSwap: "0..1"
    StaggerU: "0 2 4 8 16 32 64"
    StaggerUMapping: "0..4"
    StorePriorityOpt: "0..1"
    StoreSyncOpt: "0..255"
    StreamK: "0..3"
    StreamKAtomic: "0..1"
    StreamKXCCMapping: "0 2..8"
    SuppressNoLoadLoop: "0..1"
    ThreadTile: any
    Use64bShadowLimit: "0..1"
    UseInstOffsetForGRO: "-1..1"
    UseSgprForGRO: "-1..1"
    VectorStore: "-1..1"
    WavefrontSize: "32 64"
    WorkGroup: any
    WorkGroupMapping: "-1024..1024"
  classic:
    AggressivePerfMode: "0..2"
    AssertAlphaValue: "-1..1"
    AssertBetaValue: "-1..1"
    AssertCEqualsD: "0..1"
    AssertMinApproxSize: "0..3"
    AssertSizeEqual: any
    AssertSizeGreaterThan: any
    AssertSizeLessThan: any
    AssertSizeMultiple: any
    AssertStrideAEqual: any
    AssertStrideBEqual: any
    AssertStrideCEqual: any
    AssertStrideDEqual: any
    AssertSummationElementMultiple: "1..2 4 8 16 32 64 128 256 512 1024"
    AtomicAddC: "0..1"
    CheckDimOverflow: "0..2"
    CheckTensorDimAsserts: "0..1"
    DelayRemainingArguments: "0..1"
    DepthU: "-16..-1 2..1024"
    DepthULdsDivisor: "1..2 4"
    DirectToLdsA: "0..1"
    DirectToLdsB: "0..1"
    DisableAtomicFail: "0..1"
    DisableKernelPieces: "-18..9"
    DisableVgprOverlapping: "0..1"
    EdgeType: "Branch ShiftPtr None"
    ExtraLatencyForLR: any
    ExtraMiLatencyLeft: "0 2 4 6 8"
    ForceStoreSC1: "Auto 0 1"
    Fp16AltImpl: "0..1"
    Fp16AltImplRound: "0..1"
    FractionalLoad: "0..2"
    GlobalLoadVectorWidthA: "-1 1..4 6 8 16"
    GlobalLoadVectorWidthB: "-1 1..4 6 8 16"
    GlobalRead2A: "0..1"
    GlobalRead2B: "0..1"
    GlobalReadCoalesceGroupA: "0..1"
    GlobalReadCoalesceGroupB: "0..1"
    GlobalReadCoalesceVectorA: "1"
    GlobalReadCoalesceVectorB: "1"
    GlobalReadVectorWidth: "-1 1..4 6 8 16"
    GlobalSplitU: "1..4096"
    GlobalSplitUAlgorithm: "SingleBuffer MultipleBuffer"
    GlobalSplitUAtomicAdd: "0..1"
    GlobalSplitUSummationAssignmentRoundRobin: "0..1"
    KernelLanguage: "Assembly Source"
    LdcEqualsLdd: "0..1"
    LdsBlockSizePerPadA: "-1..0 64 128 256 512 1024 2048 4096"
    LdsBlockSizePerPadB: "-1..0 64 128 256 512 1024 2048 4096"
    LdsPadA: "-1..127"
    LdsPadB: "-1..127"
    LocalDotLayout: "1..2 4 8"
    LocalRead2A: "0..1"
    LocalRead2B: "0..1"
    LocalWrite2A: "0..1"
    LocalWrite2B: "0..1"
    LoopDoWhile: "0..1"
    LoopTail: "0..1"
    MACInstruction: "MAD FMA"
    MacroTileShapeMax: "1..512"
    MacroTileShapeMin: "1..512"
    MemoryModifierFormat: "GLC SC0"
    MinKForGSU: "16 32 64 128 256"
    NumElementsPerBatchStore: "0..255"
    OptPreLoopVmcnt: "0..1"
    PackBatchDims: "0..2"
    PackFreeDims: "0..1"
    PackGranularity: "2"
    PackSummationDims: "0..1"
    PerformanceSyncLocation: "-1..256"
    PerformanceWaitCount: "-1..15"
    PerformanceWaitLocation: "-1..256"
    PersistentKernel: "-1..512"
    PersistentKernelAlongBatch: "0..1"
    PrefetchAcrossPersistent: "0..1"
    PrefetchAcrossPersistentMode: "0..1"
    PreloadKernelArguments: "-1..1"
    ReplacementKernel: "0..1"
    StaggerUStride: "0 16 32 64 128 256 512 1024 2048"
    StoreCInUnroll: "0..1"
    StoreCInUnrollExact: "0..1"
    StoreCInUnrollInterval: "1..15"
    StoreCInUnrollPostLoop: "0..1"
    StoreRemapVectorWidth: "-1..2 4 8 16"
    StoreVectorWidth: "-1 1..4 6 8 16"
    ThreadSeparateGlobalReadA: "0..2 4"
    ThreadSeparateGlobalReadB: "0..2 4"
    TransposeLDS: "-1..1"
    UnrollIncIsDepthU: "0..1"
    UnrollMajorLDSA: "0..1"
    UnrollMajorLDSB: "0..1"
    UnrollMemFence: "0..1"
    VectorAtomicWidth: "-1 1..2"
    VectorWidth: "-1 1..4 6 8 16"
    VectorWidthB: "-1 1..2 4 8 16"
    VgprForLocalReadPacking: "0..1"
    WaveSeparateGlobalReadA: "0..1"
    WaveSeparateGlobalReadB: "0..1"
    WorkGroupMappingType: "B Z"
  lite:
    ActivationAlt: "0..1"
    ActivationFuncCall: "0..1"
    ActivationFused: "0..1"
    AssertSummationElementMultiple: "1..2 4 8 16 32 64 128"
    ConvertAfterDS: "0..1"
    DepthU: "2..1024"
    DirectToLds: "0..1"
    DirectToVgprSparseMetadata: "0..1"
    ForceDisableShadowInit: "0..1"
    GlobalReadVectorWidthA: "-2..-1 1..4 6 8 16"
    GlobalReadVectorWidthB: "-2..-1 1..4 6 8 16"
    GlobalSplitU: "0..1024"
    GlobalSplitUAlgorithm: "SingleBuffer MultipleBuffer MultipleBufferSingleKernel"
    GlobalSplitUCoalesced: "0..1"
    KernelLanguage: "Assembly"
    LdsBlockSizePerPadA: "-1..0 64 128 256 512 1024 2048"
    LdsBlockSizePerPadB: "-1..0 64 128 256 512 1024 2048"
    LdsBlockSizePerPadMetadata: "-1..0 64 128 256 512 1024 2048"
    LdsPadA: "-1..4 8 16 32 48 64"
    LdsPadB: "-1..4 8 16 32 48 64"
    LdsPadMetadata: "-1..4 8"
    NonTemporal: "-1..7"
    NonTemporalE: "0..7"
    NonTemporalMetadata: "0..7"
    NonTemporalWS: "0..7"
    NumElementsPerBatchStore: "-1..255"
    PreloadKernArgs: "0..1"
    Sparse: "0..2"
    StaggerUStride: "-1 16 32 64 128 256 512 1024 2048"
    StoreRemapVectorWidth: "-1..2 4 8"
    StoreVectorWidth: "-1 1..4 6 8"
    TotalVgprNumber: "0..512"
    TransposeLDS: "-1..2"
    UnrollLoopSwapGlobalReadOrder: "0..1"
    VectorWidthA: "-1 1..4 6 8"
    VectorWidthB: "-1 1..4 6 8"
    WaveSeparateGlobalReadA: "0..2"
    WaveSeparateGlobalReadB: "0..2"
    WorkGroupMappingXCC: "1..2 4 8 16 32"
    WorkGroupMappingXCCGroup: "-1..1023"
    WorkGroupReduction: "0"
