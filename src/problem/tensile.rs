//! A Tensile config to benchmark. It carries rrperf's GEMM fields only to keep rrperf's id and token.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::Kind;
use super::field::{Record, Role, record};
use super::gemm::Gemm;
use super::kind::with_roles;

record!(Tensile {
    Place config "config": String = String::new(),
    /// Filled in from the file, so that two configs are two problems.
    Problem config_sha1 "config_sha1": String = String::new(),
    Build commit "tensile_commit": String = "rocm-6.0.0".to_owned(),
    Build gemm "gemm": Gemm = Gemm::default(),
});

impl Kind for Tensile {
    fn title(&self) -> String {
        let name = Path::new(&self.config).file_name().unwrap_or_default();
        format!("tensile {}", name.display())
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(
            !self.config.is_empty(),
            "a tensile problem needs `config`, the path of a Tensile config"
        );
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let ignored: Vec<_> =
            self.changed(&|role| role == Role::Build).into_iter().map(|(name, _)| name).collect();
        Vec::from_iter((!ignored.is_empty()).then(|| {
            format!(
                "{}: {} will have no effect: the config sets the problem, and --tensile the version",
                self.title(),
                ignored.join(", ")
            )
        }))
    }

    fn identity(&self, _kind: &str) -> Value {
        let mut fields = self.gemm.fields_in_force(&|_| true);
        fields.insert("tensile_commit".to_owned(), self.commit.as_str().into());
        fields.into()
    }

    fn token(&self, kind: &str) -> Option<String> {
        self.gemm.token(kind)
    }

    fn get(&self, name: &str) -> Option<Value> {
        self.gemm.get(name).or_else(|| self.get_field(name))
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        match self.gemm.find(name) {
            Some(_) => self.gemm.set(name, value),
            None => self.set_field(name, value),
        }
    }

    fn fields(&self) -> Map<String, Value> {
        flattened(with_roles(self.values(), &|_| true))
    }

    fn changed(&self, wanted: &dyn Fn(Role) -> bool) -> Map<String, Value> {
        flattened(with_roles(self.changes(), wanted))
    }
}

fn flattened(mut fields: Map<String, Value>) -> Map<String, Value> {
    if let Some(Value::Object(gemm)) = fields.shift_remove("gemm") {
        fields.extend(gemm);
    }
    fields
}
