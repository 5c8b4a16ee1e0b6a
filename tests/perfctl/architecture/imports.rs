//! Which file of src/ uses which. A name that comes through a re-export counts for the file that
//! defines it, and test code counts for nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

/// A path such as `crate::yaml::Step`, by its parts.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    children: Vec<String>,
    /// What each name that a `use` brings in stands for.
    imported: BTreeMap<String, Names>,
    used: BTreeSet<Names>,
}

impl Module {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: Names, is_reexport: bool) {
        let (name, new_name) = match tree {
            syn::UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
            syn::UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
            syn::UseTree::Glob(_) => {
                path.push("*".to_owned());
                self.used.insert(path);
                return;
            }
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_reexport);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_use(item, path.clone(), is_reexport);
                }
                return;
            }
        };
        if name != "self" {
            path.push(name.to_string());
        }
        if !is_reexport {
            self.used.insert(path.clone());
        }
        let new_name =
            if new_name == "self" { path.last().unwrap() } else { &new_name.to_string() };
        // `use anyhow::anyhow` would stand for itself.
        if *new_name != path[0] {
            self.imported.insert(new_name.clone(), path.clone());
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) {
            return;
        }
        if item.content.is_none() {
            self.children.push(item.ident.to_string());
        }
        visit::visit_item_mod(self, item);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used.insert(path.segments.iter().map(|part| part.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(arguments).unwrap_or_default() {
            self.visit_expr(&argument);
        }
    }
}

fn read_modules(src: &Path, path: Names, modules: &mut BTreeMap<Names, Module>) {
    let name = if path.is_empty() { "lib".to_owned() } else { path.join("/") };
    let ending = if src.join(format!("{name}.rs")).exists() { ".rs" } else { "/mod.rs" };
    let mut module = Module { file: (name + ending).into(), ..Module::default() };
    let code = std::fs::read_to_string(src.join(&module.file)).unwrap();
    module.visit_file(&syn::parse_file(&code).unwrap());
    for child in &module.children {
        read_modules(src, [path.clone(), vec![child.clone()]].concat(), modules);
    }
    modules.insert(path, module);
}

/// The file that defines what `path` means inside the module `from`. A module itself has none.
fn definer(modules: &BTreeMap<Names, Module>, from: &[String], path: &[String]) -> Option<PathBuf> {
    let (first, rest) = path.split_first()?;
    let module = &modules[from];
    match first.as_str() {
        "crate" => definer(modules, &[], rest),
        "self" => definer(modules, from, rest),
        "super" => definer(modules, from.split_last()?.1, rest),
        _ if module.children.contains(first) && !rest.is_empty() => {
            definer(modules, &[from, &path[..1]].concat(), rest)
        }
        _ => match module.imported.get(first) {
            Some(full) => definer(modules, from, &[full, rest].concat()),
            None if module.children.contains(first) => None,
            None => Some(module.file.clone()),
        },
    }
}

/// The other files that each file uses, by their paths within `src`.
pub fn of_each_file(src: &Path) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
    let mut modules = BTreeMap::new();
    read_modules(src, Vec::new(), &mut modules);
    let mut imports = BTreeMap::new();
    for (path, module) in &modules {
        let files = module.used.iter().filter_map(|used| definer(&modules, path, used));
        imports.insert(module.file.clone(), files.filter(|file| *file != module.file).collect());
    }
    imports
}
