use std::os::unix::fs::symlink;

use super::*;

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_write_that_fails_leaves_the_folder_as_it_was() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.csv");
    fs::write(&path, "old").unwrap();
    let result = write(&path, Old::MaybeEdited, |out| {
        out.write_all(&[b'x'; 100_000])?;
        anyhow::bail!("the disk is full")
    });
    assert!(result.is_err());
    assert_eq!(text(&path), "old");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_replaced_file_keeps_its_mode_its_link_and_one_backup() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name: &str| dir.path().join(name);
    fs::write(at("a"), "edited").unwrap();
    fs::write(at("a.partial"), "draft").unwrap();
    fs::set_permissions(at("a"), Permissions::from_mode(0o600)).unwrap();
    symlink("a", at("link")).unwrap();
    replace(&at("link"), b"new").unwrap();
    replace(&at("link"), b"new").unwrap();
    assert!(at("link").is_symlink() && !at("link.2.bak").exists());
    assert_eq!([at("a"), at("link.1.bak"), at("a.partial")].map(text), ["new", "edited", "draft"]);
    assert_eq!(at("a").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn no_path_leads_a_write_to_a_file_that_was_read() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name: &str| dir.path().join(name);
    fs::write(at("input"), "mine").unwrap();
    symlink("input", at("soft")).unwrap();
    symlink(".", at("here")).unwrap();
    fs::hard_link(at("input"), at("hard")).unwrap();
    open(&at("input")).unwrap();
    for name in ["input", "soft", "hard", "here/input", "missing/../input", "missing/../soft"] {
        let error = replace(&at(name), b"new").unwrap_err();
        assert!(error.to_string().contains("is an input"), "{name}: {error}");
    }
    assert!(set_aside(&at("input")).is_err());
    save(&at("input"), Old::Merged, b"mine, and more").unwrap();
    assert_eq!(text(at("input.1.bak")), "mine");
}

#[test]
fn only_its_owner_replaces_a_file_of_a_run() {
    let dir = tempfile::tempdir().unwrap();
    let at = |name: &str| dir.path().join(name);
    fs::create_dir_all(at("run/journal")).unwrap();
    fs::write(at("run/run.json"), "{}").unwrap();
    symlink("run/run.json", at("link")).unwrap();
    for name in ["link", "run/run.json", "run/conclusion.json", "run/journal/new.jsonl"] {
        assert!(replace(&at(name), b"new").is_err(), "{name}");
    }
    replace(&at("run/winners.yaml"), b"first").unwrap();
    assert!(replace(&at("run/winners.yaml"), b"second").is_err());
    own_run(&at("run")).unwrap();
    replace(&at("run/winners.yaml"), b"second").unwrap();
}

#[test]
fn a_loop_of_links_is_an_error() {
    let dir = tempfile::tempdir().unwrap();
    symlink("loop", dir.path().join("loop")).unwrap();
    assert!(replace(&dir.path().join("loop"), b"new").is_err());
}
