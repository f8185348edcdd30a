//! No source files import each other in a circle.
//!
//! A file depends on the file that defines each name that it uses. To declare a module, or to re-export a name, is no
//! use of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use tree_sitter::{Node, Parser};

type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    defined: BTreeSet<String>,
    /// Each imported or re-exported name, with the path that it stands for.
    imported: BTreeMap<String, Segments>,
    used: BTreeSet<Segments>,
}

/// One crate's modules, by their paths.
struct Crate(BTreeMap<Segments, Module>);

impl Module {
    fn read(file: &str, source: &str) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
        let tree = parser.parse(source, None).unwrap();
        let (mut module, mut tokens) = (Self { file: file.into(), ..Self::default() }, Vec::new());
        for item in children(tree.root_node()).into_iter().filter(|item| item.kind() != "mod_item") {
            if item.kind() == "use_declaration" {
                let is_private = item.child(0).unwrap().kind() != "visibility_modifier";
                for (name, path) in imports(item.child_by_field_name("argument").unwrap(), source, &[]) {
                    module.used.extend(is_private.then(|| path.clone()));
                    module.imported.insert(name, path);
                }
            } else {
                module.defined.extend(item.child_by_field_name("name").map(|name| source[name.byte_range()].into()));
                leaves(item, source, &mut tokens);
            }
        }
        let paths = tokens.chunk_by(|one, next| *one == "::" || *next == "::");
        module.used.extend(paths.map(|path| segments(&path.concat())));
        module
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn segments(path: &str) -> Segments {
    path.split("::").map(String::from).collect()
}

fn leaves<'a>(node: Node<'_>, source: &'a str, tokens: &mut Vec<&'a str>) {
    match node.kind() {
        "line_comment" | "string_literal" | "raw_string_literal" | "field_identifier" => {}
        _ if node.child_count() == 0 => tokens.push(&source[node.byte_range()]),
        _ => children(node).into_iter().for_each(|child| leaves(child, source, tokens)),
    }
}

fn imports(node: Node<'_>, source: &str, prefix: &[String]) -> Vec<(String, Segments)> {
    let field = |name| node.child_by_field_name(name).unwrap();
    let path_of = |node: Node<'_>| [prefix, &segments(&source[node.byte_range()])].concat();
    match node.kind() {
        "use_list" => node.named_children(&mut node.walk()).flat_map(|one| imports(one, source, prefix)).collect(),
        "scoped_use_list" => imports(field("list"), source, &path_of(field("path"))),
        "use_as_clause" => vec![(source[field("alias").byte_range()].into(), path_of(field("path")))],
        _ => {
            let path = if node.kind() == "self" { prefix.to_vec() } else { path_of(node) };
            vec![(path.last().unwrap().clone(), path)]
        }
    }
}

impl Crate {
    /// `files` are named from the crate's root.
    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let path_of = |file: &str| {
            let names = file.trim_end_matches(".rs").split('/');
            names.filter(|name| !["mod", "lib"].contains(name)).map(String::from).collect()
        };
        Self(files.into_iter().map(|(file, source)| (path_of(&file), Module::read(&file, &source))).collect())
    }

    /// The module that defines what `path` names in the module `from`. `None` for a module, or another crate's item.
    fn definer(&self, from: &[String], path: &[String]) -> Option<&Module> {
        let (module, (name, rest)) = (self.0.get(from)?, path.split_first()?);
        let child = [from, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.definer(&[], rest),
            "self" => self.definer(from, rest),
            "super" => self.definer(from.split_last()?.1, rest),
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.definer(&child, rest),
            _ if module.defined.contains(name) || name == "*" && path.len() == 1 => Some(module),
            _ => {
                let imported = module.imported.get(name).filter(|it| it[0] != *name || self.0.contains_key(&child))?;
                self.definer(from, &[imported, rest].concat())
            }
        }
    }

    /// The files that depend on themselves by way of others.
    fn files_in_circles(&self) -> Vec<&str> {
        let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (path, module) in &self.0 {
            let definers = module.used.iter().filter_map(|used| self.definer(path, used));
            needs.insert(&module.file, definers.map(|it| it.file.as_str()).filter(|it| *it != module.file).collect());
        }
        let reaches_itself = |file: &&str| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![*file]);
            while let Some(next) = pending.pop() {
                pending.extend(needs[next].iter().filter(|needed| seen.insert(**needed)));
            }
            seen.contains(file)
        };
        needs.keys().copied().filter(reaches_itself).collect()
    }
}

/// A crate's files, less its tests and the crates inside its folder.
fn sources(root: &Path) -> Vec<(String, String)> {
    let is_own = |entry: &walkdir::DirEntry| {
        entry.path().file_stem().unwrap() != "tests" && !entry.path().join("Cargo.toml").exists()
    };
    let entries = walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_own).map(Result::unwrap);
    let read = |file: &Path| {
        (file.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"), fs::read_to_string(file).unwrap())
    };
    entries.filter(|entry| entry.path().extension() == Some("rs".as_ref())).map(|entry| read(entry.path())).collect()
}

#[test]
fn a_circle_is_found_through_re_exports_and_inline_paths() {
    let with = |leaf: &str| {
        Crate::of(
            [
                ("lib.rs", "mod a; mod b;"),
                ("a/mod.rs", "mod leaf; pub use leaf::Leaf;"),
                ("a/leaf.rs", leaf),
                ("b.rs", "use crate::{a::Leaf}; pub fn f(_: Leaf) {}"),
            ]
            .map(|(file, source)| (file.into(), source.into())),
        )
    };
    assert_eq!(with("pub struct Leaf; // crate::b::f").files_in_circles(), [""; 0]);
    for uses_b in ["use crate::b::f;", "use super::super::b; fn g() { b::f(Leaf) }", "fn g() { m!(crate::b::f) }"] {
        assert_eq!(with(&format!("pub struct Leaf; {uses_b}")).files_in_circles(), ["a/leaf.rs", "b.rs"]);
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for folder in ["", "core/", "repo/"] {
        let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder));
        assert!(files.len() > 10);
        found.extend(Crate::of(files).files_in_circles().into_iter().map(|file| format!("{folder}{file}")));
    }
    assert!(found.is_empty(), "these import each other: {found:?}");
}
