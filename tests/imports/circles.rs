//! No files of a crate import each other in a circle.
//!
//! A file imports the file that defines a name, however that name is passed on by `pub use`.
//! Where a type's methods lie in several files, a call from one to another is an import too.
//! A module and its own parts count as files like any others.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};
use syn::{
    ExprMethodCall, ImplItem, ItemImpl, ItemMod, ItemUse, Macro, MetaList, Type, UseTree,
    Visibility,
};

/// The parts of a path such as `crate::picker::Step`.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    children: Vec<String>,
    /// What each name stands for that a `use` has brought in.
    aliases: BTreeMap<String, Names>,
    mentions: Vec<Names>,
    /// Each with the name of its type.
    methods: BTreeSet<(String, String)>,
    calls: BTreeSet<String>,
}

/// By their path from the crate's root.
#[derive(Default)]
struct Modules(BTreeMap<Names, Module>);

#[test]
fn no_crate_has_a_circle() {
    let crates = fs::read_dir("../../native").unwrap().map(|entry| entry.unwrap().path());
    let circles = crates.flat_map(|folder| circles(&folder.join("src"))).join("\n");
    assert!(circles.is_empty(), "Move what these files share into one of its own:\n{circles}");
}

#[test]
fn a_circle_is_found_through_any_way_of_naming() {
    for (back, is_circle) in [
        ("use crate::A;", true),
        ("use super::a::{self, A as Other};", true),
        ("fn f() { println!(\"{}\", crate::a::f()); }", true),
        ("fn f(_: super::Root) {}", true),
        ("fn f() { json!({ \"a\": [crate::a::f(); 2] }); }", true),
        ("struct B { #[serde(default = \"crate::a::f\")] x: u8 }", true),
        ("#[cfg(test)] mod tests { use crate::A; }", false),
        ("use std::a::A; fn f(a: u8) -> u8 { a }", false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let root = "mod a; mod b; pub use a::A; pub use b::B; struct Root(A);";
        for (name, text) in [("lib.rs", root), ("a.rs", "struct A(crate::B);"), ("b.rs", back)] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        assert_eq!(circles(folder.path()).len(), usize::from(is_circle), "{back}");
    }
}

#[test]
fn a_circle_is_found_through_the_methods_of_one_type() {
    let folder = tempfile::tempdir().unwrap();
    let root = "mod a; struct A; impl A { fn f(self) { self.g() } }";
    fs::write(folder.path().join("lib.rs"), root).unwrap();
    fs::write(folder.path().join("a.rs"), "impl super::A { fn g(self) {} }").unwrap();
    assert_eq!(circles(folder.path()).len(), 1);
}

/// Each circle as the imports that tie it, one on a line.
fn circles(sources: &Path) -> Vec<String> {
    let mut roots = ["lib.rs", "main.rs"].map(|name| sources.join(name)).into_iter();
    let mut modules = Modules::default();
    modules.load(Names::new(), roots.find(|root| root.exists()).unwrap(), sources);

    let mut imports = DiGraphMap::<&Path, String>::new();
    for (path, module) in &modules.0 {
        for names in &module.mentions {
            let home = modules.home_of(names, path).map(|home| &modules.0[&home].file);
            if let Some(home) = home.filter(|home| **home != module.file) {
                imports.add_edge(&module.file, home, names.join("::"));
            }
        }
        let is_own = |name: &String| module.methods.iter().any(|(own, _)| own == name);
        for other in modules.0.values().filter(|other| other.file != module.file) {
            for (name, method) in &other.methods {
                if is_own(name) && module.calls.contains(method) {
                    imports.add_edge(&module.file, &other.file, format!("{name}::{method}"));
                }
            }
        }
    }
    let describe = |files: Vec<&Path>| {
        let ties = imports.all_edges().filter(|(a, b, _)| files.contains(a) && files.contains(b));
        ties.map(|(a, b, name)| format!("{} -> {}: {name}\n", a.display(), b.display())).collect()
    };
    tarjan_scc(&imports).into_iter().filter(|files| files.len() > 1).map(describe).collect()
}

impl Modules {
    /// `folder` holds the module's children.
    fn load(&mut self, path: Names, file: PathBuf, folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap();
        let mut module = Module { file, ..Module::default() };
        module.visit_file(&syntax);
        for child in &module.children {
            let own = folder.join(child);
            let file = if own.is_dir() { own.join("mod.rs") } else { own.with_extension("rs") };
            self.load([&path[..], std::slice::from_ref(child)].concat(), file, &own);
        }
        self.0.insert(path, module);
    }

    /// The module that defines what `names` mean in `scope`. `None` for another crate's.
    fn home_of(&self, names: &[String], scope: &[String]) -> Option<Names> {
        let module = &self.0[scope];
        let is_ours = |name: &String| {
            ["crate", "super", "self"].contains(&name.as_str())
                || module.children.contains(name)
                || module.aliases.get(name).is_some_and(|alias| alias[0] != *name)
        };
        is_ours(&names[0]).then(|| self.follow(names, scope))?
    }

    fn follow(&self, names: &[String], scope: &[String]) -> Option<Names> {
        let module = &self.0[scope];
        let Some((name, rest)) = names.split_first() else { return Some(scope.to_vec()) };
        match name.as_str() {
            "crate" => self.follow(rest, &[]),
            "super" => self.follow(rest, &scope[..scope.len() - 1]),
            "self" => self.follow(rest, scope),
            _ if module.children.contains(name) => {
                self.follow(rest, &[scope, &names[..1]].concat())
            }
            _ => match module.aliases.get(name) {
                Some(alias) => self.home_of(&[alias, rest].concat(), scope),
                None => Some(scope.to_vec()),
            },
        }
    }
}

impl Module {
    /// For macros and attributes, whose syntax is their own.
    fn add_paths_in(&mut self, tokens: &str) {
        let tokens = tokens.replace(" :: ", "::");
        let words = tokens.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
        let paths = words.filter(|word| word.contains("::"));
        self.mentions.extend(paths.map(|path| path.split("::").map(str::to_owned).collect()));
    }

    fn add_use(&mut self, tree: &UseTree, mut names: Names, is_private: bool) {
        let alias = match tree {
            UseTree::Path(path) => {
                names.push(path.ident.to_string());
                return self.add_use(&path.tree, names, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|t| self.add_use(t, names.clone(), is_private));
            }
            UseTree::Glob(_) => panic!("Name what {:?} imports, in place of *.", self.file),
            UseTree::Name(name) if name.ident == "self" => names.last().unwrap().clone(),
            UseTree::Name(name) => {
                names.push(name.ident.to_string());
                name.ident.to_string()
            }
            UseTree::Rename(rename) => {
                names.push(rename.ident.to_string());
                rename.rename.to_string()
            }
        };
        // A trait is used without being named again. A `pub use` may only pass a name on.
        if is_private {
            self.mentions.push(names.clone());
        }
        // A macro is passed on under its own name.
        if names.len() > 1 {
            self.aliases.insert(alias, names);
        }
    }
}

impl Visit<'_> for Module {
    /// The only modules with a `cfg`, or without a file, are tests.
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if !item.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) {
            assert!(item.content.is_none(), "Give the module {} a file.", item.ident);
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&item.tree, Names::new(), matches!(item.vis, Visibility::Inherited));
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Names = path.segments.iter().map(|part| part.ident.to_string()).collect();
        // A variable may be named as a module is.
        if names.len() > 1 || !self.children.contains(&names[0]) {
            self.mentions.push(names);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.add_paths_in(&call.tokens.to_string());
    }

    fn visit_meta_list(&mut self, list: &MetaList) {
        self.add_paths_in(&list.tokens.to_string());
    }

    fn visit_item_impl(&mut self, item: &ItemImpl) {
        if let (Type::Path(own), None) = (&*item.self_ty, &item.trait_) {
            let name = own.path.segments.last().unwrap().ident.to_string();
            for member in &item.items {
                if let ImplItem::Fn(method) = member {
                    self.methods.insert((name.clone(), method.sig.ident.to_string()));
                }
            }
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        self.calls.insert(call.method.to_string());
        visit::visit_expr_method_call(self, call);
    }
}
