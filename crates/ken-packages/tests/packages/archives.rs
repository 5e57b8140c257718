use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ken_packages::{Limits, unpack};
use tar::EntryType::{self, Directory, Fifo, Link, Regular, Symlink};
use tempfile::TempDir;

const LIMITS: Limits = Limits { bytes: 10_000, files: 20 };

/// The text is a file's content, or a link's target.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (kind, name, text) in entries {
        let (mut header, content) = (tar::Header::new_old(), if *kind == Regular { text } else { "" });
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(if *kind == Regular { "" } else { text }).unwrap();
        header.set_entry_type(*kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// Unpacks into `in`, and checks that nothing appeared beside that.
fn try_unpack(archive: &[u8]) -> Result<TempDir, String> {
    let top = TempDir::new().unwrap();
    let outcome = unpack(archive, &top.path().join("in"), LIMITS);
    assert_eq!(fs::read_dir(&top).unwrap().count(), 1);
    outcome.map(|()| top).map_err(|error| format!("{}: {}", error.code, error.message))
}

#[test]
fn files_are_unpacked_and_nothing_goes_through_a_link() {
    let archive = tar(&[
        (Directory, "./", ""),
        (Symlink, "up", ".."),
        (Regular, "up/a.k", "1"),
        (Regular, "./b..k", "2"),
    ]);
    for archive in [gzip(&archive), archive] {
        let top = try_unpack(&archive).unwrap();
        assert_eq!(
            ["in/up/a.k", "in/b..k"].map(|it| fs::read_to_string(top.path().join(it)).unwrap()),
            ["1", "2"]
        );
    }
}

#[test]
fn hostile_archives_are_refused() {
    let file = |name| tar(&[(Regular, name, "x")]);
    let (whole, large) = (file("a.k"), "x".repeat(6000));
    let mut miscounted = gzip(&whole);
    let checksum = miscounted.len() - 6;
    miscounted[checksum] ^= 1;
    for (archive, why) in [
        (file("../a.k"), "leads outside"),
        (file("a/../../a.k"), "leads outside"),
        (file("/dev/null/a.k"), "leads outside"),
        (file("..\\a.k"), "no name for a file"),
        (file(""), "no name for a file"),
        (tar(&[(Link, "a", "../b")]), "neither a file nor a folder"),
        (tar(&[(Fifo, "a", "")]), "neither a file nor a folder"),
        (tar(&[(Regular, "a", ""), (Regular, "a/b", "")]), "both a file and a folder"),
        (tar(&[(Regular, "a", &large), (Regular, "b", &large)]), "larger than 10000 bytes"),
        (gzip(&[whole.clone(), vec![0; 1 << 20]].concat()), "larger than 10000 bytes"),
        (tar(&[(Regular, "a", ""); 21]), "more than 20 files"),
        (file(&("a/".repeat(30) + "b")), "more than 20 files"),
        (whole[..512].to_vec(), "ends in the middle"),
        (miscounted, "damaged"),
        (b"<html>".to_vec(), "damaged"),
        (Vec::new(), "empty"),
    ] {
        let error = try_unpack(&archive).unwrap_err();
        assert!(error.starts_with("bad-archive") && error.contains(why), "{why}: {error}");
    }
}

#[test]
fn no_damage_to_a_compressed_archive_goes_unnoticed() {
    let archive = gzip(&tar(&[(Regular, "a/b.k", "value = 1")]));
    for at in 0..archive.len() {
        assert!(try_unpack(&archive[..at]).is_err(), "cut at {at}");
        let mut damaged = archive.clone();
        damaged[at] ^= 0x10;
        if let Ok(top) = try_unpack(&damaged) {
            assert_eq!(
                fs::read_to_string(top.path().join("in/a/b.k")).unwrap(),
                "value = 1",
                "flipped at {at}"
            );
        }
    }
}
