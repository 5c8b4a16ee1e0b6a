# What Tensile 4.44 (classic) and TensileLite 4.33 (lite) accept, and what TensileLite 5 (lite5) had added by late 2026.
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
  lite5: [AMDSMIPath, AsanBuild, BatchMode, CheckASMCodeSize, CheckSynchronizer, DataInitTypeGate, DataInitTypeMXSA,
    DataInitTypeMXSB, DisableAsmComments, DisableSTWaitCnt, EmitMainloopTraceMarker, EmitOccupancyProbe,
    HybridAssignmentPolicy, ISA, IcacheRotateCopies, IcacheRotateSize, MXDataGenerator, MXScaleFormat,
    NumElementsToValidateWinner, ParallelGpuExecution, PredictionThreshold, PrintLDSLayout, PrintTensorGate,
    PrintTensorScaleAlphaVec, PythonProfile, RocProfCounter, SkipSlowSolutionRatio, SplitDevices, SplitDim,
    SplitPlacementA, SplitPlacementB, SplitPlacementC, SplitPlacementD, StinkyTofuCostOutputDir,
    StinkyTofuDebugLevel, StinkyTofuDebugPass, StinkyTofuEnableRemarks, StinkyTofuModuleOptions,
    StinkyTofuPassOrderSnapshotJson, StinkyTofuPrintAfterPass, StinkyTofuPrintBeforePass,
    StinkyTofuRegisterAllocationDump, StinkyTofuTimePasses, StreamKHybridMode, TimingInstrumentation,
    UniformSummationOrder, UseEffLike, ValidateAfterEnqueues, ValidateMetadata, WorldFilter]
globals_gone_in_lite5: [DeviceLDS, LibraryPrintDebug, MaxLDS, MergeFiles, MinKForGSU, ShortNames]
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
  lite5: [DataTypeMXSA, DataTypeMXSB, FusedA2A, Int4EncodingA, MXBlockA, MXBlockB, MXBlockFreeA, MXBlockFreeB,
    MacDataTypeA, MacDataTypeB, MetadataLayout, MirrorDimsMXSA, MirrorDimsMXSB, OutputPeerD, ScaleBlockSizesA,
    ScaleZeroPointA, SetConstStrideGate, SwizzleTensorA, SwizzleTensorB, UseGateResidual, isMixMode]
logic:
  both: [ArchitectureName, DeviceNames, ScheduleName, SolutionImportanceMin]
  classic: []
  lite: [LibraryType]
  lite5: []
gemm_types:
  both: [4XI8/I/I, B/B/S, B/S/S, B8/B8/S, B8/H/S, B8/S/S, B8F8/B8/S, B8F8/H/S, B8F8/S/S, C/C/C, D/D/D, F8/F8/S, F8/H/S,
    F8/S/S, F8B8/B8/S, F8B8/H/S, F8B8/S/S, H/H/H, H/H/S, H/S/S, I8/I/I, S/S/S, Z/Z/Z]
  classic: []
  lite: [B/H/S, B8/B/S, B8/F8/S, B8F8/B/S, B8F8/F8/S, F8/B/S, F8/B8/S, F8B8/B/S, F8B8/F8/S, H/F8/S, I8/B/S, I8/H/S,
    I8/I/S, I8/I8/I, I8/I8/S]
  # Its types are too many to list, and are not checked.
  lite5: []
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
  lite5:
    A2ASubRounds: "1..2 4"
    AdaptiveGemm: "0..1"
    AdaptiveGemmGSUA: "0..1"
    AdaptiveGemmNTAB: "0..1"
    AssertAlphaValue: "1"
    AssertFree0ElementMultiple: "1..2 4 8 16 32 64 128 256"
    AssertFree1ElementMultiple: "1..2 4 8 16 32 64 128 256"
    AssertSizeEqual: any
    AssertSizeGreaterThan: any
    AssertSizeLessThan: any
    AssertStrideAEqual: any
    AssertStrideBEqual: any
    AssertStrideCEqual: any
    AssertStrideDEqual: any
    AssertSummationElementMultiple: "1..2 4 8 16 32 64 128 256"
    ClusterAIDMapping: "-2..-1"
    ClusterDim: any
    CompactLoopStore: "0..1"
    CustomKernel: any
    DebugPersistentKernelLoopForever: "0..1"
    DepthU: "-1 2..1024"
    DirectToLds: "0..3"
    DirectToLdsMetadata: "0..1"
    DirectToVgprMXSA: "0..1"
    DirectToVgprMXSB: "0..1"
    DtlPlusLdsBuf: "-1..1"
    ExtraLatencyForLR: any
    ExtraMiLatencyLeft: "-1..4 6 8"
    GlobalReadVectorWidthA: "-2..-1 1..4 6 8 16 32"
    GlobalReadVectorWidthB: "-2..-1 1..4 6 8 16 32"
    GlobalSplitU: "-1..1024"
    GlobalSplitUAlgorithm: "SingleBuffer MultipleBuffer MultipleBufferSingleKernel AtomicDest"
    HalfPLR: "0..3"
    InitCIterWmma: "-1..1"
    InterleaveAlpha: "0..2"
    LDSSegmentBRotate: "0..1"
    LDSSegmentInterleave: "-1..1"
    LDSTrInst: "0..1"
    LDSTrStoreShuffle: "0..2"
    LdsBlockSizePerPadA: any
    LdsBlockSizePerPadB: any
    LdsBlockSizePerPadMXSA: "-1..0 64 128 256 512 1024 2048"
    LdsBlockSizePerPadMXSB: "-1..0 64 128 256 512 1024 2048"
    LdsPadA: any
    LdsPadB: any
    LdsPadMXSA: "-1..4 8 16 32 48 64"
    LdsPadMXSB: "-1..4 8 16 32 48 64"
    LocalReadVectorWidth: "-1 1..2 4 8 16 32"
    LocalReadVectorWidthA: "-1 1..2 4 8 16 32"
    LocalReadVectorWidthB: "-1 1..2 4 8 16 32"
    MXLoadInst: "Auto TDM BufferLoad GlobalLoad"
    MXScaleFormat: "Auto NoSwizzle HostPreSwizzle InMemorySwizzle HostPreSwizzle128x4"
    MaxLDS: "-1 65536 163840 327680"
    MaxOccupancy: "1..64"
    MbskPrefetchMethod: "-1..1"
    MinGRIncPerMfma: "-1 1..9"
    NonTemporalGate: "0..7"
    NonTemporalMXSA: "0..7"
    NonTemporalMXSB: "0..7"
    NonVolatile: "-1..1"
    NonVolatileA: "0..1"
    NonVolatileB: "0..1"
    NonVolatileC: "0..1"
    NonVolatileD: "0..1"
    NonVolatileE: "0..1"
    NonVolatileGate: "0..1"
    NonVolatileMXSA: "0..1"
    NonVolatileMXSB: "0..1"
    NonVolatileMetadata: "0..1"
    NonVolatileWS: "0..1"
    PersistentXCCMapping: "0 2..8"
    PostLoopStoreInNll: "0..1"
    PrefetchAcrossPersistent: "0..1"
    PrefetchGL2: "0..2"
    PrefetchGL2Inc64Bit: "0..1"
    PrefetchGL2SAddr: "0..1"
    PrefetchGlobalRead: "0..16"
    PrefetchGlobalReadA: "-1..16"
    PrefetchGlobalReadB: "-1..16"
    ReuseAcrossPersistent: "0..1"
    SFCWGM: any
    ScheduleGROverBarrier: "-1..1"
    ScheduleIterAlg: "0..4"
    SpaceFillingAlgo: any
    StaggerUStride: "-1..0 16 32 64 128 256 512 1024 2048"
    StinkyTofuParameters: any
    StinkyTofuRegisterAllocation: any
    StreamK: "0..5"
    StreamKFixupTreeReduction: "0..1"
    StreamKForceDPOnly: "0..1"
    StreamKWorkStealing: "0..1"
    SwInstructionPrefetch: "-1..2"
    SwapGlobalReadOrder: "0..1"
    TDMFuse: "0..3"
    TDMInst: "0..3"
    TDMIterateMode: "-1..3"
    TDMLoadWaveSync: "0..1"
    TDMPlusLdsBuf: "-1..1"
    TDMSplit: "0..1"
    TDMStoreInst: "0..3"
    TailloopInNll: "0..1"
    TemporalHint: "-1..7"
    TemporalHintA: "0..7"
    TemporalHintB: "0..7"
    TemporalHintC: "0..7"
    TemporalHintD: "0..7"
    TemporalHintE: "0..7"
    TemporalHintGate: "0..7"
    TemporalHintMXSA: "0..7"
    TemporalHintMXSB: "0..7"
    TemporalHintMetadata: "0..7"
    TemporalHintWS: "0..7"
    TileProcessingStrategy: "None DataParallel StreamK"
    TransposeLDSMetadata: "-1..1"
    Use64bShadowLimitMX: "0..1"
    UseCustomMainLoopSchedule: "-1..1"
    UseDualFMAC: "0..1"
    UsePLRPack: "0..1"
    UseSubtileImpl: "0..1"
    WaveSplitK: "0..1"
    WavefrontSize: "-1 32 64"
    WorkAssignment: "StaticGrid DynamicWorkQueue Hybrid"
    WorkGroupMappingXCC: "-1 1..2 4 8 16 32"
    WorkQueueStealing: "0..1"
switches: [ActivationAlt, ActivationFuncCall, ActivationFused, BufferLoad, BufferStore, CompactLoopStore,
  ConvertAfterDS, DebugPersistentKernelLoopForever, DirectToVgprA, DirectToVgprB, DirectToVgprMXSA,
  DirectToVgprMXSB, DirectToVgprSparseMetadata, ExpandPointerSwap, ForceDisableShadowInit, GlobalSplitUCoalesced,
  GlobalSplitUWorkGroupMappingRoundRobin, GroupLoadStore, LDSTrInst, MIArchVgpr, NoReject, PostLoopStoreInNll,
  PrefetchGL2Inc64Bit, PrefetchGL2SAddr, PreloadKernArgs, SourceSwap, StorePriorityOpt, SuppressNoLoadLoop,
  TDMLoadWaveSync, TDMSplit, TailloopInNll, Use64bShadowLimit, Use64bShadowLimitMX, UseDualFMAC, UseSubtileImpl,
  WaveSplitK, WorkGroupReduction]
# The keys of Backend's Config.
ductile: [algorithm, crossover, div_thr, log_file, max_iters, mutation, n_elements_to_validate, n_gen, period,
  pop_size, seed, selection, soo, survival, tol, verbose, weight_beta, weights]
