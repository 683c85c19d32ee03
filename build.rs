//! Rebuilds when a reviewer or a pack is added, which `include_dir` cannot notice by itself.

fn main() {
    println!("cargo::rerun-if-changed=src/briefs/reviewers");
    println!("cargo::rerun-if-changed=src/briefs/packs");
}
