//! One run of TensileCreateLibrary: a cell of `profile build`'s grid.

use anyhow::{Result, ensure};

use super::Kind;
use super::field::{choice, record};

choice!(Generator { Classic "classic", Lite4 "lite4", Lite5 "lite5", });

record!(LibraryBuild {
    /// Without a tag the build runs on the host.
    Problem image "image": String = String::new(),
    Problem tag "tag": String = String::new(),
    Problem jobs "jobs": u32 = 1,
    Problem arch "arch": String = "gfx900".to_owned(),
    Problem compiler "compiler": String = "amdclang++".to_owned(),
    /// The logic folder's own name, which is the same in every checkout.
    Problem logic_name "logic_name": String = String::new(),
    Problem memory_limit "memory_limit": Option<u64> = None,
    Build generator "dialect": Generator = Generator::Classic,
    /// The folder that holds the `Tensile` package.
    Place tensile "tensile": String = String::new(),
    Place logic "logic": String = String::new(),
    Place engine "engine": String = "docker".to_owned(),
    Place with_gpu "with_gpu": bool = false,
    Place unconfined "unconfined": bool = false,
});

impl Kind for LibraryBuild {
    fn title(&self) -> String {
        let place =
            if self.tag.is_empty() { "on the host".to_owned() } else { format!("in {}", self.tag) };
        format!(
            "build {} for {} {place}, {}",
            self.logic_name,
            self.arch,
            crate::text::counted(self.jobs as usize, "job")
        )
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(
            !self.tensile.is_empty() && !self.logic.is_empty(),
            "library builds are made by `perfctl profile build`"
        );
        Ok(())
    }
}
