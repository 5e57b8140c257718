//! Reads charts from the files of a source: this repository, or a copy of another.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ken::{Diagnostic, Span};
use ken_packages::Limits;
use ken_project::{Boundary, cannot_read, read_regular, show};
use walkdir::{DirEntry, WalkDir};

use super::chart::{Chart, METADATA, faulty};
use super::ignore::{self, Ignore};
use super::source::Name;
use super::{Cluster, Result, Stop};

/// The files of a Flux source.
pub enum Tree<'a> {
    /// This repository. Messages name its files from `work_dir`.
    Own { source: &'a Name, cluster: &'a dyn Cluster, boundary: &'a Boundary, work_dir: &'a Path },
    /// A folder in the store, whose links stay inside it.
    Foreign(PathBuf),
}

impl Tree<'_> {
    /// The chart in the folder or the archive at `path`, and whether it was a folder.
    pub fn chart(&self, path: &str) -> Result<(Chart, bool)> {
        let place = self.locate(path)?;
        if place.is_file() {
            let mut noted = Chart::default();
            let archive = self.read(&place, &mut noted)?.unwrap_or_default();
            return Ok((Chart { read: noted.read, ..Chart::unpack(&archive)? }, false));
        }
        if !place.join(METADATA).is_file() {
            let error = faulty(format!("there is no chart at `{path}`"));
            return Err(error
                .hint("the path starts at the top of the source, and leads to a Chart.yaml's folder")
                .into());
        }
        Ok((self.folder(&place)?, true))
    }

    /// The file at `path`, if there is one. `chart` notes that it went in.
    pub fn file(&self, path: &str, chart: &mut Chart) -> Result<Option<Vec<u8>>> {
        self.read(&self.locate(path)?, chart)
    }

    fn locate(&self, path: &str) -> Result<PathBuf> {
        let place = match self {
            Tree::Foreign(top) => top.join(inside(path)),
            Tree::Own { source, cluster, .. } => source
                .local_path(*cluster, path)
                .ok_or_else(|| Stop::Unknown(format!("`{path}` of {source} is not in this repository")))?,
        };
        self.admit(&place)?;
        Ok(place)
    }

    fn admit(&self, place: &Path) -> Result<()> {
        match self {
            Tree::Own { boundary, .. } if !boundary.holds(place) => {
                Err(boundary.outside(&self.show(place), Span::NONE).into())
            }
            _ => Ok(()),
        }
    }

    fn show(&self, place: &Path) -> String {
        match self {
            Tree::Own { work_dir, .. } => show(place, work_dir),
            Tree::Foreign(top) => show(place, top),
        }
    }

    fn read(&self, place: &Path, chart: &mut Chart) -> Result<Option<Vec<u8>>> {
        self.admit(place)?;
        let content = match read_regular(place, true) {
            Ok(content) => content,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(cannot_read(Path::new(&self.show(place)), &error).into()),
        };
        if let Tree::Own { .. } = self {
            chart.read.extend([place.to_owned()].into_iter().chain(place.canonicalize()));
        }
        Ok(Some(content))
    }

    fn folder(&self, folder: &Path) -> Result<Chart> {
        let mut chart = Chart::default();
        let rules = self.read(&folder.join(ignore::FILE), &mut chart)?.unwrap_or_default();
        let rules = Ignore::parse(&String::from_utf8_lossy(&rules));
        let path_of =
            |place: &Path| place.strip_prefix(folder).unwrap_or(place).to_string_lossy().into_owned();
        let is_kept = |entry: &DirEntry| {
            let path = path_of(entry.path());
            let is_own_file = entry.file_name() == ".git" || path == ignore::FILE;
            entry.depth() == 0 || !(is_own_file || rules.covers(&path, entry.file_type().is_dir()))
        };
        let mut room = Limits::default();
        for entry in
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_kept)
        {
            let entry = entry.map_err(|error| self.unreadable(&error, folder))?;
            self.admit(entry.path())?;
            let size = entry.metadata().map_or(0, |found| if found.is_file() { found.len() } else { 0 });
            if room.files == 0 || size > room.bytes {
                let error = faulty(format!("the chart at {} is too large", self.show(folder)));
                return Err(error.hint("list what it does not need in its .helmignore").into());
            }
            room = Limits { bytes: room.bytes - size, files: room.files - 1 };
            if !entry.file_type().is_dir()
                && let Some(content) = self.read(entry.path(), &mut chart)?
            {
                chart.files.insert(path_of(entry.path()), content.into());
                if let Tree::Own { .. } = self {
                    chart.places.insert(path_of(entry.path()), entry.into_path());
                }
            }
        }
        chart.unpack_dependencies(room)?;
        Ok(chart)
    }

    fn unreadable(&self, error: &walkdir::Error, folder: &Path) -> Stop {
        let place = error.path().unwrap_or(folder);
        let name = self.show(place);
        let fault: Diagnostic = match error.io_error() {
            Some(error) => cannot_read(Path::new(&name), error),
            None => faulty(format!("the link {name} leads to a folder that holds it")),
        };
        // Report a path outside the boundary as such, so that a chart cannot learn whether a file exists there.
        self.admit(place).err().unwrap_or(fault.into())
    }
}

/// `path` from the top of a source. As in Flux, `..` stops at the top.
pub fn inside(path: &str) -> String {
    ken_source::path::join("/", path).trim_start_matches('/').to_owned()
}
