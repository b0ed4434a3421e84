//! The manual leads only to pages, headings and tests that exist.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::checkout;

#[test]
fn every_link_has_its_target() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let anchor = found.get(2).map(|anchor| anchor.as_str());
            if !target.exists() || anchor.is_some_and(|anchor| !has_heading(&target, anchor)) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_named_test_exists() {
    let mut find = Command::new("find");
    find.args([checkout("tests"), checkout("java")]).args(["-name", "*Test.java"]);
    let files = String::from_utf8(find.output().unwrap().stdout).unwrap();
    let class = Regex::new(r"\b[A-Z]\w+Test\b").unwrap();
    for page in pages() {
        for name in class.find_iter(&fs::read_to_string(&page).unwrap()) {
            let name = name.as_str();
            assert!(files.contains(&format!("/{name}.java")), "{page:?} names {name}");
        }
    }
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension() == Some("md".as_ref())).chain([checkout("README.md")])
}

/// By GitHub's rule for anchors.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).eq(anchor.chars())
    })
}
