//! Writes, checks and runs Tensile configs.
