//! The KCL files of both sides, and which of their lines the other side lacks.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ken_source::{SourceFile, Span};

use super::compare::align;
use crate::Objects;

/// The files by their first offsets, for the old and for the new side.
pub struct Code<'a>([BTreeMap<u32, File<'a>>; 2]);

struct File<'a> {
    own: &'a SourceFile,
    /// The file with the same path on the other side.
    other: Option<&'a SourceFile>,
    /// The numbers of the lines that `other` lacks, in order.
    edited: OnceCell<Vec<usize>>,
}

impl<'a> Code<'a> {
    /// Indexes the KCL files of both sides.
    pub fn of(sides: [&'a Objects; 2]) -> Code<'a> {
        Code([0, 1].map(|side| {
            let files = sides[side].program.iter().map(|(path, own)| {
                let other = sides[1 - side].program.get(path).map(|other| &**other);
                (own.base(), File { own, other, edited: OnceCell::new() })
            });
            files.collect()
        }))
    }

    /// Whether `span` starts in code of either side.
    pub fn holds(&self, span: Span) -> bool {
        self.file(0, span).or(self.file(1, span)).is_some()
    }

    /// Whether `span` starts on a line of `side` that the other side's copy of the file lacks. None unless both sides
    /// have the file.
    pub fn is_edited(&self, side: usize, span: Span) -> Option<bool> {
        let Some(File { own, other: Some(other), edited }) = self.file(side, span) else { return None };
        let edited = edited.get_or_init(|| {
            let [own, other] =
                [own, other].map(|file| file.text().lines().map(str::trim).collect::<Vec<_>>());
            let runs = align(&own, &other).into_iter().filter(|(is_same, ..)| !is_same);
            runs.flat_map(|(_, lines, _)| lines).map(|index| index + 1).collect()
        });
        Some(edited.binary_search(&own.locate(span.start).line).is_ok())
    }

    fn file(&self, side: usize, span: Span) -> Option<&File<'a>> {
        let (_, file) = self.0[side].range(..=span.start).next_back()?;
        (span.start <= file.own.span().end).then_some(file)
    }
}
