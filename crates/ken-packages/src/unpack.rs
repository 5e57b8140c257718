//! Unpacks untrusted archives.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use ken::Diagnostic;
use ken_project::packages::cannot_write;
use ken_project::reason;
use tar::EntryType;

use crate::{Limits, Result, codes};

const DEEPEST: usize = 64;
/// Room for an entry's header and padding.
const ENTRY_OVERHEAD: u64 = 1024;

/// Unpacks a tar file, compressed with gzip or not, into a folder that is empty or absent. Absolute names, `..`,
/// backslashes and special files are refused, and symbolic links are left out. After an error the folder may hold
/// a part of the archive.
pub fn unpack(archive: impl Read, into: &Path, limits: Limits) -> Result<()> {
    extract(archive, into, limits).map(drop)
}

/// Like [`unpack`], but keeps the links that lead to something else in the archive.
pub fn unpack_with_links(archive: impl Read, into: &Path, limits: Limits) -> Result<()> {
    let links = extract(archive, into, limits)?;
    Ok(link(into, &links).map_err(|error| cannot_write(into, &error))?)
}

fn extract(mut archive: impl Read, into: &Path, limits: Limits) -> Result<Vec<(PathBuf, PathBuf)>> {
    fs::create_dir_all(into).map_err(|error| cannot_write(into, &error))?;
    let mut magic = Vec::new();
    archive.by_ref().take(2).read_to_end(&mut magic).map_err(damaged)?;
    if magic.is_empty() {
        return Err(refused("it is empty").into());
    }
    let whole = BufReader::new(magic.as_slice().chain(archive));
    let plain: Box<dyn Read> =
        if magic == [0x1f, 0x8b] { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
    let mut plain =
        plain.take(limits.bytes.saturating_add(ENTRY_OVERHEAD.saturating_mul(limits.files as u64 + 16)));
    let mut unpacker = Unpacker { into, limits, bytes: 0, files: 0, links: Vec::new() };
    let outcome = unpacker.entries(&mut plain).and_then(|()| {
        // The checksum of gzip comes last.
        io::copy(&mut plain, &mut io::sink()).map_err(damaged)
    });
    if plain.limit() == 0 {
        return Err(too_large(limits).into());
    }
    outcome.map(|_| unpacker.links)
}

struct Unpacker<'a> {
    into: &'a Path,
    limits: Limits,
    bytes: u64,
    files: usize,
    /// Each link's place and target. They are made last, so that nothing is written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Unpacker<'_> {
    fn entries(&mut self, plain: impl Read) -> Result<()> {
        for entry in tar::Archive::new(plain).entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let kind = entry.header().entry_type();
            if kind == EntryType::XGlobalHeader {
                continue;
            }
            let name = checked_name(&entry.path_bytes())?;
            let path = self.into.join(&name);
            self.bytes = self.bytes.saturating_add(entry.size());
            if self.bytes > self.limits.bytes {
                return Err(too_large(self.limits).into());
            }
            self.count()?;
            self.make_folders(name.parent().unwrap_or(&name))?;
            match kind {
                EntryType::Directory if path.is_dir() => {}
                EntryType::Directory => fs::create_dir(&path).map_err(|error| unwritable(&name, &error))?,
                EntryType::Regular | EntryType::Continuous => {
                    let mut file = File::create(&path).map_err(|error| unwritable(&name, &error))?;
                    let copied =
                        io::copy(&mut entry, &mut file).map_err(|error| match error.raw_os_error() {
                            Some(_) => unwritable(&name, &error),
                            None => damaged(error),
                        })?;
                    if copied != entry.size() {
                        return Err(refused("it ends in the middle of a file").into());
                    }
                }
                EntryType::Symlink => {
                    let target =
                        entry.link_name().ok().flatten().filter(|target| target.as_os_str().len() < 4096);
                    self.links.extend(target.map(|target| (path, target.into_owned())));
                }
                _ => return Err(refused(&format!("{name:?} is neither a file nor a folder")).into()),
            }
        }
        Ok(())
    }

    fn count(&mut self) -> Result<()> {
        self.files += 1;
        if self.files > self.limits.files {
            return Err(refused(&format!("it holds more than {} files", self.limits.files)).into());
        }
        Ok(())
    }

    fn make_folders(&mut self, name: &Path) -> Result<()> {
        let absent: Vec<_> = name.ancestors().take_while(|above| !self.into.join(above).is_dir()).collect();
        for name in absent.into_iter().rev() {
            self.count()?;
            fs::create_dir(self.into.join(name)).map_err(|error| unwritable(name, &error))?;
        }
        Ok(())
    }
}

fn checked_name(name: &[u8]) -> Result<PathBuf> {
    let path = Path::new(OsStr::from_bytes(name));
    let is_plain = |component| matches!(component, Component::Normal(_) | Component::CurDir);
    let fault = if name.is_empty() || name.contains(&0) || name.contains(&b'\\') {
        "is no name for a file"
    } else if !path.components().all(is_plain) {
        "leads outside"
    } else if name.len() > 1024 || path.components().count() > DEEPEST {
        "is too long"
    } else {
        return Ok(path.components().filter(|component| *component != Component::CurDir).collect());
    };
    let shown: String = String::from_utf8_lossy(name).chars().take(100).collect();
    Err(refused(&format!("the name {shown:?} {fault}")).into())
}

/// Makes the links, and then points each straight at what it leads to, so that none can come to lead outside
/// when the folder moves.
fn link(top: &Path, links: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    let real_top = fs::canonicalize(top)?;
    let made: Vec<_> = links.iter().filter(|(path, target)| symlink(target, path).is_ok()).collect();
    let targets: Vec<_> = made.iter().map(|(path, _)| fs::canonicalize(path).ok()).collect();
    for ((path, _), target) in made.into_iter().zip(targets) {
        fs::remove_file(path)?;
        if let Some(inside) = target.as_ref().and_then(|target| target.strip_prefix(&real_top).ok()) {
            let depth = path.components().count() - top.components().count() - 1;
            symlink(Path::new(&format!("./{}", "../".repeat(depth))).join(inside), path)?;
        }
    }
    Ok(())
}

fn refused(why: &str) -> Diagnostic {
    Diagnostic::error(codes::BAD_ARCHIVE, format!("the archive is refused: {why}"))
}

/// The error for an archive that exceeds `limits`.
pub fn too_large(limits: Limits) -> Diagnostic {
    refused(&format!("it is larger than {} bytes", limits.bytes))
}

fn damaged(error: io::Error) -> Box<Diagnostic> {
    // The errors of the tar reader quote what it read, which may be anything.
    let why = if error.raw_os_error().is_some() {
        reason(&error)
    } else {
        "it is damaged, or no tar file".to_owned()
    };
    refused(&why).into()
}

fn unwritable(name: &Path, error: &io::Error) -> Box<Diagnostic> {
    use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
    match error.kind() {
        AlreadyExists | IsADirectory | NotADirectory => {
            refused(&format!("{name:?} is both a file and a folder"))
        }
        InvalidFilename => refused(&format!("the name {name:?} is too long")),
        _ => cannot_write(name, error),
    }
    .into()
}
